import os
import shutil
import tempfile
from pathlib import Path

import pytest

from clustering.decisions import SetSiteType
from crawler.job import load_site_result
from crawler.store.database import StoreError
from crawler.store.decisions import add_decision, read_active_decisions
from crawler.store.opening import open_store
from crawler.store.sites import select_site

READ_ONLY_MODE = 0o444


def test_derived_data_goes_to_temporary_copy(demo_store, tmp_path, monkeypatch):
    (temporary_directory := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    content = demo_store.read_bytes()
    demo_store.chmod(READ_ONLY_MODE)
    with open_store(demo_store) as store:
        expected = load_site_result(store, select_site(store)).placements
        assert list(temporary_directory.iterdir()) == []
        assert load_site_result(store, select_site(store), from_scratch=True).placements == expected
        with pytest.raises(StoreError, match="is read-only"):
            add_decision(store, "seeds.example", SetSiteType("photo"))
    assert demo_store.read_bytes() == content
    assert sorted(tmp_path.rglob("*")) == [demo_store, temporary_directory]


@pytest.mark.parametrize("suffixes", [("", "-wal"), ("", "-wal", "-shm")])
def test_transactions_in_write_ahead_log_are_read(demo_store, tmp_path, suffixes):
    with open_store(demo_store) as store:
        add_decision(store, "seeds.example", SetSiteType("photo"))
        for suffix in suffixes:
            copy_path = shutil.copyfile(f"{demo_store}{suffix}", tmp_path / f"snapshot.db{suffix}")
            Path(copy_path).chmod(READ_ONLY_MODE)
    with open_store(tmp_path / "snapshot.db") as store:
        assert read_active_decisions(store, select_site(store).id) == [SetSiteType("photo")]


def test_modification_during_read_is_reported(demo_store):
    demo_store.chmod(READ_ONLY_MODE)
    with open_store(demo_store) as store:
        os.utime(demo_store, (1, 1))
        with pytest.raises(StoreError, match="changed while it was read"):
            select_site(store)
