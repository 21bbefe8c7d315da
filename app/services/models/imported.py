"""Predictions that were made elsewhere, stored as one more finished run."""

import hashlib
from pathlib import Path
from typing import Unpack

from voxage.analysis.machine import match_predictions, read_predictions
from voxage.analysis.provenance import Provenance
from voxage.analysis.tables import ReadOptions

from ...errors import ConflictError
from ...storage import Store
from ..studies import Study, scored_clips
from .runs import Run, RunResult, Target, add_imported_run


def import_predictions(
    store: Store,
    study: Study,
    path: Path,
    name: str,
    target: Target = "true",
    **options: Unpack[ReadOptions],
) -> Run:
    clips = scored_clips(store, study)
    matched = match_predictions(read_predictions(path, model=name, **options), clips)
    provenance = Provenance.of(matched.table)
    if provenance.simulated and not study.rehearsal:  # Its exports would pass for real results.
        raise ConflictError(
            "The column 'simulated' says that this model learnt from simulated listeners, and "
            f"{study.name!r} is not a rehearsal. Train it on real labels, or import it into one."
        )
    basis = (
        f"Imported, for {len(matched.table):,} of the {len(clips):,} clips. voxage cannot "
        f"check what this model was trained on. {provenance.warning or ''}"
    )
    input_hash = hashlib.sha256(path.read_bytes()).hexdigest()
    result = RunResult.of(matched, clips, basis.rstrip(), input_hash)
    return add_imported_run(store, study, name, target, result)
