"""Other ways to get labels, to compare with: hand-written rules, Snuba, zero-shot CLIP and random picks."""

from nbwlabel.study.alarm_rules import ALARM_RULES
from nbwlabel.study.random_picks import RandomPicks
from nbwlabel.study.rules import Votes, apply_rules
from nbwlabel.study.snuba import SnubaResult, snuba
from nbwlabel.study.zero_shot import zero_shot

__all__ = ["ALARM_RULES", "RandomPicks", "SnubaResult", "Votes", "apply_rules", "snuba", "zero_shot"]
