"""The nightly graph. An element is a batch of documents, never a single one."""

from typing import Any

import apache_beam as beam

from docscore.transforms.publish.commit import commit_and_move
from docscore.transforms.publish.job import Job

from .steps import Guard, Merge, Monitor, Read, join_and_score, report, summarise


def build(pipeline: Any, job: Job) -> Any:
    scoring = job.settings, job.days, job.shuffle, job.inputs.files, job.inputs.labeled_paths
    publishing = job.without_tasks()
    return (
        pipeline
        | "Read" >> Read(job=job)
        | "Key by document" >> beam.GroupByKey()
        | "Join and score" >> beam.Map(join_and_score, *scoring)
        | "Summarise" >> beam.Map(summarise, publishing)
        | "Guard" >> Guard(publishing)
        | "Merge" >> Merge(publishing)
        | "Monitor" >> Monitor(publishing)
        | "Commit" >> beam.Map(commit_and_move, publishing)
        | "Report" >> beam.Map(report, publishing)
    )
