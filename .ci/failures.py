"""Prints the failures in pytest's JUnit reports: the tracebacks, and then the names."""

import sys
from pathlib import Path
from xml.etree import ElementTree

names = []
for report in filter(Path.exists, map(Path, sys.argv[1:])):
    for case in ElementTree.parse(report).iter("testcase"):
        for problem in (*case.findall("failure"), *case.findall("error")):
            names.append(f"{problem.tag.upper()} {case.get('classname')}::{case.get('name')}")
            print(f"\n===== {names[-1]}\n{problem.text}")
print("", *names, sep="\n")
