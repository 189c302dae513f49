"""Runs each page's `sh` and `python` blocks in a scratch folder, with an installed Pagefall."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from conftest import BUILD, ROOT, Program
from installed import call

PAGES = sorted(path.relative_to(ROOT) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
# These two build the program that the other commands need, and the second runs this test.
BUILDS = re.compile(r"^scripts/(quickstart|test)\b.*$", re.M)


def commands_of(page):
    blocks = re.findall(r"^ *```(sh|python)\n(.*?)^ *```", (ROOT / page).read_text(), re.M | re.S)
    scripts = (code if kind == "sh" else f"python <<'END'\n{code}END\n" for kind, code in blocks)
    return BUILDS.sub("", "".join(scripts)).strip()


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    call("cmake", "--install", BUILD, "--prefix", prefix)
    return prefix / "bin"


@pytest.mark.parametrize("page", [page for page in PAGES if commands_of(page)], ids=str)
def test_the_commands_of_a_page_work(page, programs, tmp_path):
    for folder in ("jobs", "examples", "machines"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "build").symlink_to(programs)
    path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = Program(programs / "pagefall", tmp_path).environment(
        {
            "PATH": path,
            "PYTHONPATH": str(ROOT / "analysis"),
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        }
    )
    call("bash", "-euxo", "pipefail", "-c", commands_of(page), cwd=tmp_path, env=environment)


def prose_of(path):
    return re.sub(r"```.*?```", "", path.read_text(), flags=re.S)


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    target = page.parent / file if file else page
    if not anchor or not target.exists():
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose_of(target), re.M)
    return anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_the_links_of_a_page_lead_somewhere(page):
    links = re.findall(r"\]\((?!\w+:)([^)]+)", prose_of(ROOT / page))
    assert [link for link in links if not leads_somewhere(ROOT / page, link)] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES if page.parts[0] == "docs" and f"({page})" not in readme] == []


def test_the_generated_pages_are_current(tmp_path):
    call(sys.executable, ROOT / "scripts/write-reference", BUILD / "pagefall", tmp_path)
    for name in ("flags.md", "columns.md"):
        kept = (ROOT / "docs/reference" / name).read_text()
        assert kept == (tmp_path / name).read_text(), "run scripts/write-reference build/pagefall"


def test_the_scaling_job_fits_the_default_profile_and_scales(pagefall):
    cases = pagefall.json("predict", ROOT / "jobs/scaling.yaml", "--reps", 1)
    assert max(case["gpus"] for case in cases) == 16
    assert all(case["speedup"] > 1 for case in cases if case["gpus"] > 1)


def test_the_citation_names_this_version_and_every_study(pagefall):
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert citation["version"] in pagefall("--version").stdout.splitlines()[0].split()
    page = (ROOT / "docs/reference/workloads.md").read_text()
    studies = re.findall(r"^\|[^|]*, \*(.*?)\*", page, re.M)
    assert [study["title"] for study in citation["references"]] == studies
