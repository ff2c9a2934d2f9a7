"""A scripted model for jobs. It knows sentences such as "The code of vault7 is 1007."."""

import re

from tests.servers.model import Call

LAYOUT = {"table": "Sheet", "header_row": 1, "question_column": "A", "answer_column": "B"}
FILL = {"kind": "fill", "file": "form.xlsx", "layout": {"tables": [LAYOUT]}}


def part(request, name):
    found = re.search(rf"<{name}>\n(.*?)\n</{name}>", request.text, re.S)
    return found[1] if found else ""


def sources(request):
    pieces = re.split(r"^\[(\d+)\] ", part(request, "sources"), flags=re.M)
    return dict(zip(map(int, pieces[1::2]), pieces[2::2], strict=True))


class Clerk:
    def __init__(self, plan=FILL):
        self.plan = plan
        self.written = []  # the questions of each request for cells
        self.instead = lambda request: None

    def __call__(self, request):
        if (reply := self.instead(request)) is not None:
            return reply
        return self.usual(request)

    def usual(self, request):
        match request.schema:
            case "RowPlan":
                return self.plan
            case "Searches":
                return {"searches": []}
            case "Entries":
                cells = re.findall(r"Cell (\S+): (.*)(?:\nRow: (.*))?", part(request, "cells"))
                self.written += [f"{row} {question}".strip() for _, question, row in cells]
                return {"cells": [self.entry(request, *cell) for cell in cells]}
            case "Items":
                return {"items": list(self.items(request))}
            case "Judgements":
                return {"findings": list(self.findings(request))}
        if "hello" in request.last.rpartition("\n\n")[2]:
            return "Hello."
        return Call("row_by_row", question="Do the job.")

    def entry(self, request, id, question, row):
        asked = re.search(r"the (\w+)(?: of (\w+))?", question)
        pattern = rf"The {asked[1]} of {asked[2] or re.split('[/.]', row)[-2]} is ([^.]+)"
        for number, text in sources(request).items():
            if fact := re.search(pattern, text):
                quotes = [{"source": number, "words": fact[0]}]
                return {"id": id, "quotes": quotes, "value": fact[1], "status": "answered"}
        return {"id": id, "status": "not found", "queries": ["combination"]}

    def items(self, request):
        for number, text in sources(request).items():
            for fact in re.finditer(r"The owner of (\w+) is (\w+)", text):
                quotes = [{"source": number, "words": fact[0]}]
                owner = {"id": "1", "quotes": quotes, "value": fact[2], "status": "answered"}
                yield {"quotes": quotes, "name": fact[1], "cells": [owner]}

    def findings(self, request):
        known = sources(request)
        for number, cited, text in re.findall(
            r"^Statement (\d+) .*?(?:cites (\d+))?\): (.*)", request.text, re.M
        ):
            fact = re.search(rf"The \w+ of [^.]*{re.escape(text)}", known.get(int(cited or 0), ""))
            quotes = [{"source": int(cited), "words": fact[0]}] if fact else []
            verdict = "supported" if fact else "not_found"
            yield {"statement": int(number), "quotes": quotes, "verdict": verdict}
