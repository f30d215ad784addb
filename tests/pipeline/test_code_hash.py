import pytest

from itemix.pipeline.code_hash import compute_code_hashes

# A script with a placeholder for the body of its last function.
SCRIPT = "from itemix.errors import InputError\n\n\ndef first():\n    pass\n\n\ndef last():\n    {}\n"


def hash_script(directory, source):
    """Return the code hashes of a script with `source`, written to `directory`."""
    directory.mkdir(exist_ok=True)
    script = directory / "script.py"
    script.write_text(source)
    return compute_code_hashes(script)


def test_an_import_inside_the_last_function_is_followed(tmp_path):
    hashes = hash_script(tmp_path, SCRIPT.format("from itemix.metrics import coverage"))
    assert "itemix.metrics" in hashes
    assert "itemix.cli" not in hashes


@pytest.mark.parametrize("source", [SCRIPT.format("exec(name)"), "from . import sibling", "def invalid("])
def test_an_unresolvable_import_hashes_the_whole_package(tmp_path, source):
    assert "itemix.cli" in hash_script(tmp_path, source)


@pytest.mark.parametrize(
    ("body", "is_equal"),
    [("return ( 1 )  # exec", True), ('"""Docstring."""\n    return 1', True), ("return 1.0", False)],
)
def test_only_a_change_of_the_syntax_tree_changes_the_hash(tmp_path, body, is_equal):
    original = hash_script(tmp_path / "original", SCRIPT.format("return 1"))
    assert (hash_script(tmp_path / "edited", SCRIPT.format(body)) == original) == is_equal


def test_a_local_package_is_followed_and_a_library_has_its_version(tmp_path):
    (tmp_path / "study").mkdir()
    (tmp_path / "study/__init__.py").touch()
    (tmp_path / "study/models.py").write_text("from . import helpers")
    (tmp_path / "study/helpers.py").write_text("import pytest")
    (tmp_path / "study/unused.py").touch()
    hashes = hash_script(tmp_path, "from study.models import Model")
    assert list(hashes) == ["script.py", "pytest", "study", "study.helpers", "study.models"]
    assert hashes["pytest"] == pytest.__version__
