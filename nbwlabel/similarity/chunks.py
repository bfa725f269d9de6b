"""Heavy work as chunks through joblib: threads on a laptop, a cluster under ``parallel_config``."""

from collections.abc import Callable, Iterable, Iterator, Sized
from functools import partial
from typing import TypeVar

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from nbwlabel.progress import inside_chunk, progress

Chunk = TypeVar("Chunk")
Output = TypeVar("Output")


def map_chunks(
    function: Callable[[Chunk], Output],
    chunks: Iterable[Chunk],
    *,
    description: str | None,
    total: int | None = None,
    local: bool = False,
) -> Iterator[Output]:
    """Apply ``function`` to each chunk in parallel, and yield the outputs in order.

    Parameters
    ----------
    function
        It should release the GIL and take about a second at most, as Ctrl-C lets started chunks end.
        On a cluster it is pickled with each chunk, so it must return its work rather than store it.
    chunks
        Read as workers come free, so a generator keeps few in memory. Outputs wait until they are taken.
    description
        The label of the progress bar, or None where the caller has a bar of its own.
    total
        How many chunks a generator will give.
    local
        Whether the work must stay in this process, even under a cluster.
    """
    total = len(chunks) if isinstance(chunks, Sized) else total
    if total == 1 or inside_chunk.get():
        yield from map(function, chunks)
        return
    _, n_jobs = get_active_backend()
    require = "sharedmem" if local else None
    parallel = Parallel(n_jobs or -1, prefer="threads", require=require, return_as="generator", batch_size=1)
    # joblib scatters a task's arguments over a Dask cluster, where they would die with their worker.
    # Bound into the task itself, they stay with the scheduler, which can run it again elsewhere.
    outputs = parallel(delayed(partial(_run, function, chunk))() for chunk in chunks)
    with progress(description, total) as bar:
        for output in outputs:
            bar.update()
            yield output


def _run(function: Callable[[Chunk], Output], chunk: Chunk) -> Output:
    token = inside_chunk.set(True)
    try:
        return function(chunk)
    finally:
        inside_chunk.reset(token)
