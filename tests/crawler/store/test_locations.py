import pytest
from psycopg.conninfo import make_conninfo

from clustering.errors import PagekinError
from crawler.store.locations import parse_server_url
from crawler.store.opening import open_store
from crawler.store.sites import list_sites
from tests.postgresql import PASSWORD, find_free_port


def test_keyword_string_connects_and_name_has_no_password(postgresql):
    with open_store(make_conninfo(postgresql.new_database()), create=True) as store:
        assert list_sites(store) == []
        assert store.name.startswith("postgresql://kin:***@127.0.0.1")


@pytest.mark.parametrize(
    "template",
    [
        "host=127.0.0.1 port={port} password={password}",
        "password = 'a {password}' host = 127.0.0.1 port = {port}",
        "host=127.0.0.1 port={port} password=a {password}",
        "Host=127.0.0.1;Port={port};Password={password}",
        "postgresql:/kin:{password}@127.0.0.1:{port}/pages",
        "kin:{password}@127.0.0.1:{port}/pages",
    ],
)
def test_unusable_location_creates_no_file_and_hides_password(template, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    location = template.format(port=find_free_port(), password=PASSWORD)
    with pytest.raises(PagekinError) as error, open_store(location, create=True):
        pass
    assert PASSWORD not in str(error.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("path", ["day=1/a.db", "my shop.db", "C:\\data\\a@b.db", "postgres.db"])
def test_file_path_is_not_a_server(path):
    assert parse_server_url(path) is None
