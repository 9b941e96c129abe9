"""--docker, the stand-in image and the Compose file."""

import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import uuid

import psycopg2
import pytest

from support.manual import block_to_run
from support.program import PATIENCE, ROOT, WALFAULT, wait_until, walfault
from support.runs import (
    PASSING,
    REPLICATING,
    docker_things_of,
    in_background,
    output_of,
    write_files,
)
from support.verify import BRIEF, verify

EVERYTHING = """
    publisher: {settings: {work_mem: 5MB}}
    steps:
      - sql: show work_mem
        returns: 5MB
      - sql: create table t (id int primary key)
        at: [publisher, subscriber]
      - sql: create publication p for table t; insert into t values (1)
      - subscribe: sub
        publication: p
      - restart: subscriber
      - crash: publisher
      - log: automatic recovery in progress
      - sql: insert into t values (2)
      - same: t
      - exec: touch paused; until [ -e go ]; do sleep 0.01; done
        within: 5min
"""


def running_containers(pid):
    networks = output_of("docker", "network", "ls", "--quiet").split()
    return [thing for thing in docker_things_of(pid) if thing not in networks]


def test_servers_in_containers(home, image):
    write_files(home, {"1.yaml": EVERYTHING, "2.yaml": PASSING})
    (home / "3.yaml").write_text("steps: [{exec: touch last; sleep 600, within: 10min}]")
    with in_background(home, "run", f"--docker={image}", "-j1", ".") as run:
        wait_until(lambda: (home / "paused").exists() or run.poll() is not None)
        pair = running_containers(run.pid)
        assert len(pair) == 2
        template = "--format={{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}"
        other = output_of("docker", "inspect", template, pair[1])
        direct = ["docker", "exec", pair[0], "psql", "-w", f"host={other} connect_timeout=2"]
        refusal = subprocess.run(direct, capture_output=True, text=True, check=False).stderr
        assert re.search("timeout expired|no pg_hba.conf entry", refusal)

        (home / "go").touch()
        wait_until(lambda: (home / "last").exists() or run.poll() is not None)
        assert running_containers(run.pid) == pair
        os.killpg(run.pid, signal.SIGINT)
        output, _ = run.communicate(timeout=PATIENCE)
    assert re.findall(r"^pass  (\d)", output, re.MULTILINE) == ["1", "2"]
    assert run.returncode == -signal.SIGINT
    assert not docker_things_of(run.pid) and not os.listdir(home / "tmp")


def test_the_manuals_command_on_the_stand_in(home, image):
    command = block_to_run("docs/docker.md", "sh", "--docker=").replace("postgres:17", image)
    result = walfault(*shlex.split(command)[1:], "--shard=1/100", cwd=home)
    assert (result.returncode, "1 passed, 0 failed" in result.stdout) == (0, True), result.stdout


def test_the_manuals_consumer_in_a_container(home, image):
    """The image is given this machine's Python, to run an example."""
    config = block_to_run("docs/verify.md", "yaml", "docker run")
    mounts = f"-v /usr:/usr:ro -v {ROOT}:{ROOT}:ro --entrypoint {ROOT}/examples/python/to_http.py"
    consumer = config.replace("my-consumer", f"{mounts} {image}")
    (home / "walfault.yaml").write_text(consumer)
    result = verify(home, *BRIEF, "--only", "lost-acks-kill", "--without", "large", "-j1")
    assert (result.returncode, result.report["faults"] > 0) == (0, True)
    assert not output_of("docker", "ps", "--all", "--quiet", f"--filter=volume={ROOT}")


def test_without_the_command(tmp_path):
    result = walfault("run", "--docker", env={"PATH": tmp_path})
    assert result.returncode == 3 and "install Docker" in result.stderr


def test_without_a_daemon_or_the_image(tmp_path, image):
    result = walfault("run", f"--docker={image}", env={"DOCKER_HOST": f"unix://{tmp_path}/none"})
    assert result.returncode == 3 and "Start the Docker daemon" in result.stderr
    result = walfault("run", "--docker=walfault-missing:1")
    assert result.returncode == 3 and "docker pull walfault-missing:1" in result.stderr


def run_with_engine(home, image, script):
    """Runs a scenario with a `docker` that runs `script` first, in which $REAL is the real one."""
    write_files(home, {"a.yaml": REPLICATING, "bin/docker": f'#!/bin/bash\n{script}\n$REAL "$@"\n'})
    (home / "bin/docker").chmod(0o755)
    variables = {"PATH": f"{home}/bin:{os.environ['PATH']}", "REAL": shutil.which("docker")}
    return walfault("run", f"--docker={image}", home / "a.yaml", env=variables)


def test_an_engine_that_refuses_what_podman_refuses(home, image):
    script = """case "$*" in *enable_icc*|*.IPAM*|*'.Label "'*) echo "no $*" >&2; exit 125; esac"""
    result = run_with_engine(home, image, script)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ('set -- "${@/source=/source=/elsewhere}"', "set TMPDIR to a folder in your home"),
        (
            """[[ $1 != exec ]] || exit 126
            [[ $2 != inspect || $1 != network ]] || exec echo '"Gateway": "192.0.2.1"' """,
            "an engine on this machine that runs as root",
        ),
    ],
    ids=["remote or snap", "rootless"],
)
def test_an_engine_that_will_not_do_gets_advice(home, image, script, advice):
    result = run_with_engine(home, image, script)
    assert result.returncode == 3 and advice in result.stderr


@contextlib.contextmanager
def service(image, options, arguments=()):
    """A container as a CI system starts one. Yields its name and its published port."""
    name = output_of("docker", "run", "-d", "-p", "127.0.0.1::5432", *options, image, *arguments)
    try:
        yield name, output_of("docker", "port", name, "5432").split(":")[-1]
    finally:
        output_of("docker", "rm", "--force", "--volumes", name)


def is_ready(name):
    assert output_of("docker", "inspect", "--format={{.State.Running}}", name) == "true"
    command = ["docker", "exec", name, "pg_isready", "--host=127.0.0.1"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def test_service_containers_as_given_servers(home, image):
    write_files(home, {"secret": "from a file", "a.yaml": REPLICATING})
    (home / "secret").chmod(0o644)
    options = ["-v", f"{home}/secret:/secret:ro", "-e", "POSTGRES_PASSWORD_FILE=/secret"]
    options += ["-e", "POSTGRES_USER=app", "-e", "POSTGRES_DB=shop"]
    options += ["-e", "POSTGRES_INITDB_ARGS=--no-sync"]
    with (
        service(image, options, ["-c", "wal_level=logical"]) as (first, first_port),
        service(image, options) as (second, second_port),
    ):
        wait_until(lambda: is_ready(first) and is_ready(second))
        assert output_of("docker", "exec", first, "stat", "-c", "%u", "/proc/1") == "999"
        login = {"PGHOST": "127.0.0.1", "PGUSER": "app", "PGDATABASE": "shop"}
        flags = ["--publisher", f"port={first_port}", "--subscriber", f"port={second_port}"]
        result = walfault("run", home / "a.yaml", *flags, env=login | {"PGPASSWORD": "from a file"})
        assert result.returncode == 0, result.stdout + result.stderr


@contextlib.contextmanager
def proxy_image(folder, base):
    """The binary under test with its libraries, which is quicker than the Dockerfile's build."""
    if built := os.environ.get("WALFAULT_IMAGE"):
        yield built
        return
    libraries = re.findall(r"(/\S+) \(0x", output_of("ldd", WALFAULT))
    (folder / "lib").mkdir()
    for path in [WALFAULT, *libraries]:
        shutil.copy(path, folder / "lib")
    loader = next(os.path.basename(path) for path in libraries if "/ld-" in path)
    script = f'#!/bin/sh\nexec /w/{loader} --library-path /w /w/walfault "$@"\n'
    recipe = f"FROM {base}\nCOPY lib /w\nCOPY walfault /usr/bin/\nUSER nobody\nSTOPSIGNAL SIGTERM"
    write_files(folder, {"walfault": script, "Dockerfile": recipe})
    (folder / "walfault").chmod(0o755)
    name = f"walfault-test:{uuid.uuid4().hex}"
    output_of("docker", "build", "--tag", name, folder)
    try:
        yield name
    finally:
        output_of("docker", "rmi", name)


def compose_command():
    if subprocess.run(["docker", "compose", "version"], capture_output=True).returncode == 0:
        return "docker compose"
    return shutil.which("docker-compose") or pytest.skip("Docker Compose is not installed")


def query(port, password, text):
    login = {"host": "127.0.0.1", "port": port, "user": "postgres", "password": password}
    with contextlib.closing(psycopg2.connect(**login)) as connection, connection:
        cursor = connection.cursor()
        cursor.execute(text)
        return cursor.fetchone()[0]


def test_the_manuals_three_commands_show_a_timeout(tmp_path, image):
    compose = compose_command()
    block = block_to_run("docs/docker.md", "sh", "RULES=")
    up, logs, down = block.replace("docker compose", compose).splitlines()
    project, password = f"walfault{uuid.uuid4().hex[:8]}", "it's \\ odd"
    with proxy_image(tmp_path, image) as proxy:
        variables = {
            f"{name}_PORT": "0" for name in ("PUBLISHER", "PROXY", "SUBSCRIBER", "CONTROL")
        }
        variables |= {"POSTGRES_IMAGE": image, "WALFAULT_IMAGE": proxy}
        variables |= {"COMPOSE_PROJECT_NAME": project, "POSTGRES_PASSWORD": password}

        def shell(line):
            return output_of("bash", "-c", line, cwd=ROOT, env=os.environ | variables)

        def inspect(service):
            container = shell(f"{compose} -f docker/compose.yaml ps -q {service}")
            return json.loads(output_of("docker", "inspect", container))[0]

        try:
            shell(up)
            wait_until(lambda: inspect("subscriber")["State"]["Health"]["Status"] == "healthy")
            found = [
                inspect(name)["NetworkSettings"] for name in ("publisher", "proxy", "subscriber")
            ]
            assert not found[0]["Networks"].keys() & found[2]["Networks"].keys()
            bindings = [ports[0] for one in found for ports in one["Ports"].values() if ports]
            assert [binding["HostIp"] for binding in bindings] == ["127.0.0.1"] * 4
            ports = [one["Ports"]["5432/tcp"][0]["HostPort"] for one in found]

            query(ports[1], password, "insert into items (note) values ('new') returning id")
            wait_until(lambda: query(ports[2], password, "select count(*) = 4 from items"))
            timeout = "terminating walsender process due to replication timeout"
            wait_until(lambda: timeout in shell(logs.replace("--follow", "")))
        finally:
            print(shell(f"{compose} -f docker/compose.yaml logs --tail 20"))
            shell(down)
    label = f"--filter=label=com.docker.compose.project={project}"
    assert not output_of("docker", "ps", "--all", "--quiet", label)
