import pytest

from tests.compose.project import Project, checked_out, what_is_missing


@pytest.fixture(scope="package")
def checkout(tmp_path_factory):
    if missing := what_is_missing():
        pytest.skip(missing)
    with checked_out(tmp_path_factory.mktemp("compose")) as made:
        yield made


@pytest.fixture(scope="class")
def simulated(checkout):
    project = Project(*checkout)
    try:
        project.follow("Docker Compose")
        project.make_operator_key()
        yield project
    finally:
        print(project.remove())


@pytest.fixture
def real(checkout):
    project = Project(*checkout)
    yield project
    print(project.remove())
