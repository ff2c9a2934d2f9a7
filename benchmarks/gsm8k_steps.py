"""Every `<<expression=value>>` step of GSM8K through the calculator.

python -m benchmarks.gsm8k_steps gsm8k.jsonl
"""

import re
import sys
from fractions import Fraction
from pathlib import Path

from graphs.tools.arithmetic import calculate

if __name__ == "__main__":
    steps = re.findall(r"<<([^=<>]+)=([^<>]+)>>", Path(sys.argv[1]).read_text("utf-8"))
    wrong = [
        (e, v) for e, v in steps if Fraction(calculate(e).value.replace(",", "")) != Fraction(v)
    ]
    print(f"{len(steps) - len(wrong)} of {len(steps)} steps are exactly right", *wrong, sep="\n")
