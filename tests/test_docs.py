"""The examples in the README and the manual run as written, and their links lead somewhere."""

import re
import shlex
import shutil

import pytest
from PIL import Image

from onert_py.export import TARGETS
from tests.support.commands import MODELS, ROOT, invoke
from tests.support.exported import CC, call

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("schema/*.md"), MODELS / "README.md"]
HAS_EMULATOR = not any(board.missing_packages() for board in TARGETS.values())


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("onert-py ")]


def pages(*wanted):
    chosen = [page for page in PAGES if all(has(page) for has in wanted)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(MODELS, tmp_path / "models")
    monkeypatch.chdir(tmp_path)


@pages(commands)
def test_commands_succeed(page, in_a_copy):
    for arguments in commands(page):
        if HAS_EMULATOR or not any(word in TARGETS for word in arguments):
            invoke(*arguments)


def test_the_tutorials_firmware_reads_a_seven(in_a_copy, tmp_path):
    page = ROOT / "docs/tutorial.md"
    for arguments in commands(page):
        if arguments[0] in ("quantize", "export"):
            invoke(*arguments)
    pixels = ", ".join(map(str, Image.open(MODELS / "samples/7/0.png").tobytes()))
    main = f"int main(void) {{ return classify((uint8_t[]){{{pixels}}}) != 7; }}"
    (tmp_path / "main.c").write_text(blocks(page, "c")[0] + main)

    call([CC, "-Ifirmware", "main.c", "firmware/digits.c", "-lm", "-o", "digits"], tmp_path)

    assert call([tmp_path / "digits"], tmp_path) == b""


@pages(lambda page: blocks(page, "python"))
def test_python_examples_run(page, in_a_copy):
    namespace = {}
    for block in blocks(page, "python"):
        if "from distributed import" in block:
            pytest.importorskip("distributed")
        exec(compile(block, str(page), "exec"), namespace)


@pages()
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
