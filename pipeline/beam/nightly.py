"""The nightly graph. An element is a batch of documents, never one."""

from typing import Any

import apache_beam as beam

from docscore.transforms.publish.job import Job

from .publish_steps import PublishTables
from .read_steps import ReadDocuments
from .score_steps import ScoreBuckets


def build(pipeline: Any, job: Job) -> Any:
    return (
        pipeline
        | "Read" >> ReadDocuments(job)
        | "Key by document" >> beam.GroupByKey()
        | "Score" >> ScoreBuckets(job.settings, job.days, job.shuffle, job.inputs.files)
        | "Publish" >> PublishTables(job)
    )
