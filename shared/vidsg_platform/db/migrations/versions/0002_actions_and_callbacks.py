"""Events with no object, what is absent from a video, the search index, jobs' models, and callbacks."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def upgrade() -> None:
    op.add_column("videos", sa.Column("absent", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("videos", sa.Column("origin", sa.Text(), nullable=True))
    op.add_column("jobs", sa.Column("notes", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("graphs", sa.Column("method", sa.Text(), nullable=False, server_default=""))
    op.add_column("graphs", sa.Column("labelling", sa.JSON(), nullable=True))
    op.add_column("workers", sa.Column("stuck_services", sa.JSON(), nullable=False, server_default="[]"))
    # SQLite copies a table to alter a column. No foreign key points at this one, so no deletion cascades.
    with op.batch_alter_table("events") as events:
        events.alter_column("object", nullable=True)
        events.alter_column("object_label", nullable=True)

    op.add_column("graphs", sa.Column("awaits_index", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index("ix_graphs_awaiting_index", "graphs", ["id"], **where("awaits_index"))
    op.execute(
        "UPDATE graphs SET awaits_index = TRUE WHERE kind = 'prediction' AND draft_of IS NULL "
        "AND superseded_at IS NULL AND video_id IN (SELECT id FROM videos WHERE dataset IS NOT NULL)"
    )
    op.create_table(
        "index_entries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("space", sa.Text(), nullable=False),
        sa.Column("video_id", sa.Text(), nullable=True),
        sa.Column("removed_at", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["video_id"], ["videos.id"], name="fk_index_entries_video_id", ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_index_entries_by_video", "index_entries", ["video_id", "space"], unique=True)
    op.create_index("ix_index_entries_by_project", "index_entries", ["project", "space"])

    op.add_column("models", sa.Column("retired_at", sa.Double(), nullable=True))
    op.drop_index("ix_models_name", "models")
    op.create_index("ix_models_name", "models", ["project", "name"], unique=True, **where("retired_at IS NULL"))
    op.create_table(
        "job_models",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name="fk_job_models_job_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_job_models_model_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("job_id", "model_id"),
    )
    op.create_index("ix_job_models_model_id", "job_models", ["model_id"])
    op.create_index("ix_jobs_by_video", "jobs", ["video_id"], **where("video_id IS NOT NULL"))

    op.add_column("jobs", sa.Column("callback_url", sa.Text(), nullable=True))
    op.create_table(
        "callbacks",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.Double(), nullable=True),
        sa.Column("delivered_at", sa.Double(), nullable=True),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_callbacks_job_id", "callbacks", ["job_id"])
    op.create_index("ix_callbacks_due", "callbacks", ["due_at"], **where("due_at IS NOT NULL"))
    op.create_table(
        "callback_secrets",
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("project"),
    )
    _start_learning_jobs_again()


def _start_learning_jobs_again() -> None:
    """Features have changed, so an unfinished job that has perceived its videos must do so again."""
    names = "id parent_id kind state step_index is_long queue published_at lease attempts ended_at done"
    jobs = sa.table("jobs", *map(sa.column, names.split()), sa.column("steps", sa.JSON), sa.column("counts", sa.JSON))
    connection, afresh = op.get_bind(), {"step_index": 0, "attempts": 0, "lease": None, "published_at": 0, "done": 0}
    unfinished = sa.select(jobs).where(jobs.c.kind.in_(["label", "train", "locate"]), jobs.c.state != "succeeded")
    for job in connection.execute(unfinished).all():
        is_active, first_service = job.ended_at is None, job.steps[0].partition(".")[0]
        own_queue = first_service + (".long" if job.is_long else "") if is_active and first_service != "items" else None
        items_queue = "grounder.long" if is_active and first_service == "items" else None
        items = jobs.update().where(jobs.c.parent_id == job.id, jobs.c.state.in_(["queued", "running", "succeeded"]))
        waiting = {"state": "queued", "ended_at": None} if is_active else {"state": "cancelled"}
        redone = connection.execute(items.values(afresh | waiting | {"queue": items_queue})).rowcount
        total = connection.scalar(sa.select(sa.func.count()).where(jobs.c.parent_id == job.id)) or 0
        failed = total - redone if is_active else total
        counts = {"items": total, "items_succeeded": 0, "items_failed": failed} if total else {}
        restarted = afresh | {"queue": own_queue, "counts": counts, "done": failed}
        connection.execute(jobs.update().where(jobs.c.id == job.id).values(restarted))
        connection.execute(sa.text("UPDATE graphs SET job_id = NULL WHERE job_id = :id"), {"id": job.id})
