"""Copy a whole store, within or between SQLite and PostgreSQL."""

from sqlalchemy import Connection, Table, func, select

from crawler.store import schema
from crawler.store.database import Database, StoreError
from crawler.system.console import Progress, format_count

_BATCH_SIZE = 2000
_LARGE_ROW_BATCH_SIZE = 16  # a pack or an analysis can be megabytes


def copy_store(source: Database, target: Database, progress: Progress) -> int:
    """Copy one snapshot of `source` to the empty `target`, and return the number of pages."""
    # A lease belongs to a running process, and that process uses `source`.
    tables = [table for table in schema.metadata.sorted_tables if table is not schema.leases]

    def copy_tables(reader: Connection, writer: Connection) -> int:
        if any(writer.execute(select(1).select_from(table).limit(1)).first() for table in tables):
            raise StoreError(f"{target.name} is not empty: copy into a new store")
        row_counts = {table.name: _copy_table(reader, writer, table, progress) for table in tables}
        return row_counts[schema.pages.name]

    return source.read(lambda reader: target.write(lambda writer: copy_tables(reader, writer)))


def _copy_table(reader: Connection, writer: Connection, table: Table, progress: Progress) -> int:
    progress.start_step(f"Copying {table.name}")
    row_count = reader.execute(select(func.count()).select_from(table)).scalar_one()
    batch_size = _LARGE_ROW_BATCH_SIZE if table in (schema.packs, schema.analyses) else _BATCH_SIZE
    query = select(table).order_by(*table.primary_key).execution_options(yield_per=batch_size)
    copied_count = 0
    for rows in reader.execute(query).partitions():
        writer.execute(table.insert(), [row._asdict() for row in rows])
        copied_count += len(rows)
        progress.update(copied_count, row_count, format_count(copied_count, "row"))
    if writer.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        writer.execute(select(func.setval(sequence, func.max(column))))
    return row_count
