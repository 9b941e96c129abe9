"""The manual's blocks of code, for the tests that run them.

test_manual.py looks for calls of blocks_to_run and block_to_run to learn which blocks are run.
So give them literal arguments, and run all that they return.
"""

import re

from support.program import ROOT


def fenced_blocks(path):
    """Returns the language and the text of each block."""
    return re.findall(r"^```(\w*)\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL)


def blocks_to_run(page, language, holding=""):
    blocks = fenced_blocks(ROOT / page)
    return [text for kind, text in blocks if kind == language and holding in text]


def block_to_run(page, language, holding=""):
    (block,) = blocks_to_run(page, language, holding)
    return block


def command_lines(*blocks):
    return "".join(blocks).replace("\\\n", " ").splitlines()
