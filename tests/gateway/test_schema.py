"""The database's schema, and the API's."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from vidsg_core.settings import Settings
from vidsg_platform.db.tables import Row
from vidsg_platform.jobs.backend import Backend
from vidsg_testing.fuzzing import fuzz


def test_migrations_make_the_tables_even_when_run_at_once(tmp_path, either_size):
    def differences(_):
        with (
            Backend(Settings(home=tmp_path / "100% ünusual?", **either_size)) as backend,
            backend.database.engine.connect() as connection,
        ):
            return compare_metadata(MigrationContext.configure(connection), Row.metadata)

    with ThreadPoolExecutor(3) as starts:
        assert list(starts.map(differences, range(3))) == [[], [], []]


def test_the_gateway_and_idle_workers_import_no_torch():
    code = "import sys, vidsg_gateway.serve, vidsg_gateway.search.query; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_generated_requests_get_no_server_error_and_no_reply_outside_the_schema(tmp_path):
    assert fuzz(tmp_path, {}, examples=15, seed=0, phases="fuzzing") == 0
