"""`voxage corpus ...`."""

from typing import Annotated

import typer

from voxage.analysis.words import counted

from .options import Columns, CorpusSource, Encoding, Where, current_store, reading
from .terminal import out, progress_bars

commands = typer.Typer(help="Import, list and delete corpora.", no_args_is_help=True)


@commands.command("import")
def import_(
    corpus: CorpusSource,
    name: Annotated[str | None, typer.Option(help="By default, the corpus's folder's.")] = None,
    column: Columns = None,
    where: Where = None,
    encoding: Encoding = None,
) -> None:
    """Check a corpus and copy it in: all of it, or nothing. Done again, it repairs damage."""
    from ..names import name_of_source
    from ..services.corpora import corpus_clips, import_corpus
    from ..services.studies.stimuli import repair_stimuli

    options, store = reading(column, where, encoding), current_store(create=True)
    with progress_bars() as progress:
        name = name or name_of_source(corpus)
        imported = import_corpus(store, corpus, name, reading=options, progress=progress)
        repair_stimuli(store, imported.id, progress)
    clips = corpus_clips(store, imported.id)
    with_age = clips.dropna(subset="age")["speaker"].nunique()
    out.print(
        f"Corpus {imported.name}: {counted(len(clips), 'clip')} of "
        f"{counted(clips['speaker'].nunique(), 'speaker')}, {with_age} of them with a true age."
    )


@commands.command("list")
def list_() -> None:
    """Name the imported corpora."""
    from ..services.corpora import list_corpora

    for corpus in list_corpora(current_store()):
        out.print(corpus.name + ("  (synthetic voices)" if corpus.synthetic else ""))


@commands.command()
def delete(name: str) -> None:
    """Delete a corpus that no study uses. Your own files are not touched."""
    from ..services.corpora import delete_corpus

    delete_corpus(current_store(), name)
    out.print(f"Corpus {name} is deleted.")
