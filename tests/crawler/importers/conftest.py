import pytest

from tests.crawler.importers.builders import ImportResult, write_files


@pytest.fixture(scope="session")
def read_file(tmp_path_factory):
    """Return a function that writes `content` to a file and reads its captures."""
    directory = tmp_path_factory.mktemp("files")
    return lambda content, name="pages": ImportResult(
        write_files(directory, {name: content}) / name
    )
