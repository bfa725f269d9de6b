"""Rules that call a chest X-ray report normal or abnormal, written from Open-i's train and dev splits.

Open-i's coders call a report abnormal for any finding, however old or slight, so "no acute disease"
says little. Each group of findings has a rule, and the rules for "normal" stand back when one fires.
"""

import re
from functools import cache

from nbwlabel.crossmodal import pattern

CLASSES = ["normal", "abnormal"]

FINDINGS = {
    "heart": r"cardiomegaly|enlarge|borderline|(heart|cardiac)[\w ]{0,25} large",
    "vessels": r"tortuo|ectat|ectasia|atheroscl|unfold|aneurysm|congestion|cephaliz|hypertension|dilat",
    "airspace": r"opaci|consolidat|infiltrat|atelecta|pneumoni|edema|(?<!clear )air ?space disease|collapse",
    "chronic_lung": r"scar|fibro[st]|interstitial|bronchiecta|chronic (\w+ )?(lung|change)|coarse|markings",
    "inflation": r"emphysem|hyper-?(inflat|expan|aerat|lucen)|copd|flatten|bull(a|ous)|obstructive",
    "low_volumes": (
        r"\b(low|diminished|decreased|reduced) (lung )?volume|hypo-?(inflat|ventil)|crowding"
        r"|volumes (\w+ ){0,3}(low(?! normal)|diminished|decreased)"
    ),
    "calcification": r"granulom|calcifi",
    "nodule": r"nodul|\bmass(es)?\b|adenopathy|densit(y|ies)|cavitary",
    "pleura": r"effusion|pneumothora|thickening|blunt",
    "diaphragm": r"elevat|eventration|hernia|pneumoperitoneum|epicardial fat",
    "spine": r"degenerat|spondyl|osteophyt|scolio|curvature|kypho|arthrit|osteopeni|demineral|endplate",
    "injury": r"fracture(?!s may not)|deformit|wedg|pectus|foreign bod|bullet",
    "devices": r"catheter|\bpicc\b|pacemaker|defibrillator|device|implant|\b(tube|tips?|leads)\b|\bstent",
    "surgery": r"\bclips?\b|sternotomy|cabg|prosthe|surgical|\bfusion|ectomy|suture",
}
ABNORMAL = [pattern(regex, "abnormal", name=name) for name, regex in FINDINGS.items()]
hedge = pattern(r"prominen|limited (exam|by|secondary)|artifact|recommend|represent|noted|again", "abnormal")


@cache
def has_finding(report):
    return any(rule(report) for rule in ABNORMAL)


def nothing_found(report):
    return None if has_finding(report) else "normal"


def nothing_found_or_hedged(report):
    return None if has_finding(report) or hedge(report) else "normal"


def normal_impression(report):
    impression = report.partition("IMPRESSION:")[2]
    says_normal = re.search(r"no (\w+ ){0,2}(acute|active)|normal|negative|unremarkable", impression, re.I)
    return "normal" if says_normal and not has_finding(report) else None


RULES = [*ABNORMAL, nothing_found, nothing_found_or_hedged, normal_impression]
