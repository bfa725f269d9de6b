"""The methods summary: one HTML page of counts, settings and estimates, with no sample in it."""

import platform
from base64 import b64encode
from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape
from importlib.metadata import version
from string import Template
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from nbwlabel.results.export import PathLike, replacing
from nbwlabel.results.plots import png
from nbwlabel.selection.memories import MemoryPlan
from nbwlabel.session.standing import Record

if TYPE_CHECKING:
    from nbwlabel.session.session import Session

_BREAK = pd.Timedelta(minutes=5)
_PACKAGES = ("nbwlabel", "numpy", "pandas", "numba", "scikit-learn", "snorkel", "open_clip_torch", "torch")
_PAGE = Template("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>How these labels were made</title>
<style>
  body { font: 15px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; }
  h2 { margin: 2rem 0 0.5rem; font-size: 1.15rem; }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
  th, td { padding: 0.2rem 1.5rem 0.2rem 0; text-align: left; border-bottom: 1px solid #ddd; }
  img { max-width: 100%; }
</style>
<h1>How these labels were made</h1>
<p>Written on $date. This page holds no sample, id or note.</p>
$sections
</html>
""")

Part: TypeAlias = str | dict[str, object] | pd.DataFrame | Figure


def write_report(session: "Session", records: Sequence[Record], path: PathLike) -> None:
    sections: dict[str, list[Part]] = {
        "Data and settings": [_settings(session)],
        "Answers": [_readers(records), f"Pauses over {_BREAK.seconds // 60} minutes are not counted."],
        "Labels": _labels(session),
        "Audit": _audit(session),
        "Against known labels": [] if session.truth is None else [session.scores()],
        "Agreement between readers": _agreement(session),
        "As answers came in": [session.plot_progress()] if records else [],
        "Versions": [{"Python": platform.python_version()} | {name: version(name) for name in _PACKAGES}],
    }
    body = [f"<h2>{title}</h2>{''.join(map(_html, parts))}" for title, parts in sections.items() if parts]
    page = _PAGE.substitute(date=datetime.now(UTC).date(), sections="\n".join(body))
    with replacing(path) as file:
        file.write(page.encode())


def _settings(session: "Session") -> dict[str, object]:
    data = session.data
    settings: dict[str, object] = {
        "Data": f"{type(data).__name__}, {len(data):,} samples ({len(data.skipped):,} more were unreadable)",
        "Groups": "not given" if data.groups is None else f"{data.groups.nunique():,}",
        "Task": session.task,
        "Strategy": repr(session.strategy),
        "Method": session.strategy.method,
        "Random state": session.random_state,
        "Questions": f"{session.budget:,}",
    }
    if isinstance(plan := session.plan, MemoryPlan):
        settings["Memories"] = (
            f"{plan.total:,} in {len(session.rounds)} seeds, at threshold {plan.threshold:g}"
        )
    return settings


def _readers(records: Sequence[Record]) -> Part:
    log = pd.DataFrame(records, columns=Record._fields)
    pauses = pd.to_datetime(log["time"]).groupby(log["annotator"]).diff()
    log["minutes"] = pauses.where(pauses <= _BREAK).dt.total_seconds() / 60
    readers = log.groupby("annotator").agg(samples=("position", "nunique"), minutes=("minutes", "sum"))
    return readers.round(1) if records else "None yet."


def _labels(session: "Session") -> list[Part]:
    frame = session.result().to_frame()
    counts = {
        source: [int((frame["label"][frame["source"] == source] == name).sum()) for name in session.classes]
        for source in ("expert", "spread")
    }
    table = pd.DataFrame(counts, index=session.classes).rename(columns={"expert": "by the expert"})
    return [table, f"{frame['label'].isna().sum():,} samples have no label."]


def _audit(session: "Session") -> list[Part]:
    if not session.audited:
        return ["No audit has been answered, so the accuracy of these labels has not been estimated."]
    return [
        "The expert labelled a blind random sample, which was compared with labels made without it. "
        "Intervals are exact (Clopper-Pearson) at 95%, and unsure answers widen them. Accuracy is for the "
        "whole pool; precision and recall are for the spread labels.",
        session.estimate(),
    ]


def _agreement(session: "Session") -> list[Part]:
    if (table := session.agreement()).empty:
        return []
    unsettled = len(session.disagreements())
    note = f"Cohen's kappa with a 95% interval. {unsettled:,} disagreements are unsettled and have no label."
    return [table.set_index(["first", "second"]), note]


def _html(part: Part) -> str:
    match part:
        case str():
            return f"<p>{escape(part)}</p>"
        case dict():
            return pd.Series(part).to_frame().to_html(header=False, border=0)
        case Figure():
            return f'<img alt="Plot" src="data:image/png;base64,{b64encode(png(part)).decode()}">'
    return part.to_html(border=0, index_names=False, na_rep="", float_format="{:.3g}".format)
