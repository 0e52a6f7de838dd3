"""The README's first screen, from an installed copy."""

from tests.docs.reader import Reader, copy_checkout, skip_if_pip_cannot_fetch


def test_the_readme_works_from_an_installed_copy(stack):
    skip_if_pip_cannot_fetch()
    copy_checkout(stack.folder)
    reader, site = Reader(stack), stack.folder / "site"
    # Wayout alone is installed, and beside the tests' own copy, whose dependencies it borrows.
    reader.stand_ins["pip install ."] = "pip install . --no-deps --target site"
    reader.variables["PYTHONPATH"] = str(site)
    reader.variables["PATH"] = f"{site / 'bin'}:{reader.variables['PATH']}"
    reader.follow("README.md", "Wayout")
    assert (site / "bin/wayout").exists()
    assert list(site.glob("wayout/agent/**/*.nbi")), "it was this copy that ran"
    assert list(site.glob("wayout/viewer/**/index.html"))
