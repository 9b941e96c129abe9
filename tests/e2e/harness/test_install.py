"""What `cmake --install` and the Debian package hold, and the recipes in the manual."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from support.manual import block_to_run
from support.program import PATIENCE, ROOT, WALFAULT, walfault
from support.runs import code_blocks, output_of, write_files

BUILD = WALFAULT.parent


def commands():
    return re.findall(r"^  ([a-z]+) ", walfault("--help").stdout, re.MULTILINE)


def options_of(command):
    return re.findall(r"^  (?:-., )?(--[a-z-]+)", walfault(command, "--help").stdout, re.MULTILINE)


@pytest.fixture
def prefix(tmp_path):
    """An installation that has been moved since."""
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "some where")


def test_version_and_help():
    assert re.fullmatch(r"walfault \d+\.\d+\.\d+\n", walfault("--version").stdout)
    assert {"run", "proxy"} <= set(commands())
    for command in commands():
        assert re.search(
            rf"^Examples?:\n.*walfault {command}", walfault(command, "--help").stdout, re.M | re.S
        )
    mistaken = walfault("rnu")
    assert mistaken.returncode == 2 and 'did you mean "run"' in mistaken.stderr


def test_an_installation_runs_its_own_scenarios(prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/walfault")
    flags = ["--filter", "no-ack-resend", "--json", "r.json"]
    assert walfault("run", *flags, program=tmp_path / "link", cwd=tmp_path).returncode == 0
    (ran,) = json.loads((tmp_path / "r.json").read_text())["scenarios"]
    assert ran["file"] == f"{prefix}/share/walfault/scenarios/resend/no-ack-resend.yaml"
    assert (
        "steps"
        in json.loads((prefix / "share/walfault/scenario.schema.json").read_text())["properties"]
    )

    shutil.rmtree(prefix / "share")
    result = walfault("run", program=tmp_path / "link")
    assert result.returncode == 2 and "bundled scenarios are missing" in result.stderr


def test_the_manual_page_has_every_option(prefix):
    page = subprocess.run(
        ["man", "--warnings", "-l", prefix / "share/man/man1/walfault.1"],
        capture_output=True,
        text=True,
        check=True,
        env=os.environ | {"MANWIDTH": "200", "LC_ALL": "C"},
    )
    assert page.stderr == ""
    for command in commands():
        section = re.search(rf"^WALFAULT {command.upper()}\n(.*?)^\S", page.stdout, re.M | re.S)[1]
        listed = re.findall(r"^ {7}(?:-., )?(--[a-z-]+)", section, re.MULTILINE)
        assert set(options_of(command)) - set(listed) == {"--help"}


COMPLETIONS = {
    "pro": "proxy",
    "run --jun": "--junit",
    "proxy --upstream x --liste": "--listen",
    "run --filter no-ack-res": "no-ack-resend",
}

# Types each line and a tab into an interactive shell, and prints what the line became.
TYPIST = r"""
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D"
zpty -w shell 'show() { print -r "<""$BUFFER>"; BUFFER= }'
zpty -w shell 'zle -N show; bindkey "^T" show; echo set" "up'
zpty -r shell seen '*set up*'
shift
for line; do
    zpty -w -n shell "walfault $line"$'\t\C-T'
    zpty -r shell seen '*<walfault*>*'
    print -r -- $seen
done
"""


def test_completions(prefix):
    options = {
        "env": os.environ | {"PATH": f"{prefix}/bin:{os.environ['PATH']}"},
        "timeout": PATIENCE,
    }
    script = (
        'source "$0"; COMP_WORDS=(walfault "$@") COMP_CWORD=$#; _walfault; echo "${COMPREPLY[@]}"'
    )
    for_bash = prefix / "share/bash-completion/completions/walfault"
    for typed, expected in COMPLETIONS.items():
        assert output_of("bash", "-c", script, for_bash, *typed.split(), **options) == expected
    assert output_of("bash", "-c", script, for_bash, "run", "--", "--jun", **options) == ""

    for_zsh = prefix / "share/zsh/site-functions"
    screen = output_of("zsh", "-fc", TYPIST, "zsh", for_zsh, *COMPLETIONS, **options)
    assert re.findall(r"<walfault.* (\S+) >", screen) == list(COMPLETIONS.values())


def test_the_debian_package(tmp_path):
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("walfault_*.deb")
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    for library in ("libpq5", "libglib2.0", "libevent-core", "libyaml", "libyajl", "libssl"):
        assert library in depends
    files = output_of("dpkg-deb", "--contents", package)
    for path in (
        "bin/walfault",
        "share/man/man1/walfault.1.gz",
        "share/zsh/vendor-completions/_walfault",
        "share/bash-completion/completions/walfault",
        "share/walfault/scenarios/resend/no-ack-resend.yaml",
        "share/doc/walfault/copyright",
    ):
        assert f"./usr/{path}\n" in files + "\n"


def documented_command_lines():
    texts = [path.read_text() for path in ROOT.glob(".github/workflows/*.yml")]
    for page in ("ci.md", "docker.md", "install.md", "run.md"):
        texts += code_blocks(page, "sh") + code_blocks(page, "yaml")
    joined = re.sub(r"\\\n\s*|\n\s+(?=--)", " ", "\n".join(texts))
    return re.findall(r"\bwalfault (run|verify)( .*)?", joined)


def test_the_recipes_use_only_options_that_exist():
    known = {command: options_of(command) for command in ("run", "verify")}
    lines = documented_command_lines()
    assert len(lines) > 10
    for command, rest in lines:
        used = re.findall(r" (--[a-z-]+)", rest.split(" -- ")[0])
        assert set(used) <= set(known[command]), rest


@pytest.mark.manual
def test_the_commands_of_the_run_page(tmp_path):
    write_files(tmp_path, {"mine/late-ack.yaml": "steps: [sql: select 1]"})
    for line in block_to_run("docs/run.md", "sh", "--list").splitlines():
        result = walfault(*shlex.split(line, comments=True)[1:], cwd=tmp_path)
        assert result.returncode == 0, line


def test_the_workflows_and_the_recipes_pass_actionlint(tmp_path):
    found = shutil.which("actionlint", path=f"{ROOT}/build/actionlint/bin:{os.environ['PATH']}")
    actionlint = found or pytest.skip("actionlint is not installed")
    recipes = [text for text in code_blocks("ci.md", "yaml") if "runs-on" in text]
    assert len(recipes) >= 3 and all(map(yaml.safe_load, code_blocks("ci.md", "yaml")))
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    shutil.copy(ROOT / "action.yml", tmp_path)
    (tmp_path / ".git").mkdir()
    for number, text in enumerate(recipes):
        # As a local action, its inputs are checked too.
        local = re.sub(r"OWNER/walfault@\S+", "./", text)
        (tmp_path / f".github/workflows/recipe-{number}.yml").write_text(local)
    assert output_of(actionlint, cwd=tmp_path) == ""


def test_the_changelog_opens_with_this_version():
    newest = re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert walfault("--version").stdout == f"walfault {newest}\n"


def test_the_scheduled_workflow_leaves_out_no_shard_and_no_recipe():
    jobs = yaml.safe_load((ROOT / ".github/workflows/corpus.yml").read_text())["jobs"]
    shards = jobs["consumers"]["strategy"]["matrix"]["shard"]
    for part in "wrong", "correct", "advice":
        own = [shard for shard in shards if shard.startswith(part)]
        assert own and own == [f"{part} {k}/{len(own)}" for k in range(1, len(own) + 1)]
    recipes = {path.parent.name for path in ROOT.glob("examples/recipes/*/walfault.yaml")}
    assert {*jobs["recipes"]["strategy"]["matrix"]["recipe"], "node"} == recipes


def test_services_of_a_gitlab_job_have_ports_of_their_own():
    recipe = next(text for text in code_blocks("ci.md", "yaml") if "alias:" in text)
    job = yaml.safe_load(recipe)["versions"]
    assert [service["command"][-1] for service in job["services"]][1] == "port=5433"
    assert "'host=subscriber port=5433'" in job["script"][0]


def test_wal2json_is_added_to_a_server_that_is_there_already(tmp_path):
    """The package tools are stand-ins that know only wal2json to be missing."""
    major = max(int(path.parts[-3]) for path in Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    tools = {
        "dpkg-query": 'case "$*" in *wal2json) ;; *) echo installed; esac',
        "apt-get": f'echo "$*" >>{tmp_path}/asked',
        "sudo": '"$@"',
        "cmake": "exit 1",
    }
    for name, script in tools.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    for postgres in "system", str(major):
        subprocess.run([ROOT / "ci/install", tmp_path, postgres], env=environment, check=False)
    assert (tmp_path / "asked").read_text().count(f" postgresql-{major}-wal2json\n") == 2


def test_the_action_passes_on_the_exit_code(tmp_path):
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    variables = {
        "COMMANDS": "walfault run --filter 'no such' | cat\necho not reached",
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "PATH": f"{BUILD}:{os.environ['PATH']}",
    }
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, check=False)
    assert (result.returncode, result.stdout) == (3, b"")
    assert (tmp_path / "output").read_text() == "exit-code=3\n"
