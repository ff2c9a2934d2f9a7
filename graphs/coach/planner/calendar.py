"""A plan as an iCalendar file of all-day events."""

from collections import Counter
from datetime import date, datetime, timedelta
from uuid import NAMESPACE_URL, uuid5

from graphs.coach.training.plan import TrainingPlan
from graphs.coach.training.units import Units
from graphs.events import Attachment


def calendar_file(plan: TrainingPlan, units: Units, person: str, now: datetime) -> Attachment:
    from icalendar import Calendar, Event

    calendar = Calendar()
    calendar.add("prodid", "-//Footnote//Coach//EN")
    calendar.add("version", "2.0")
    calendar.add("x-wr-calname", plan.goal.name)
    on_day: Counter[date] = Counter()
    for session in plan.sessions:
        on_day[session.day] += 1
        event = Event()
        # The same day keeps its id, so importing an adjusted plan updates it.
        event.add("uid", str(uuid5(NAMESPACE_URL, f"{person}/{session.day}/{on_day[session.day]}")))
        event.add("dtstamp", now)
        event.add("dtstart", session.day)
        event.add("dtend", session.day + timedelta(1))
        event.add("summary", f"{session.sport.title()}: {session.kind}, {session.extent(units)}")
        event.add("description", plan.goal.name)
        event.add("transp", "TRANSPARENT")
        calendar.add_component(event)
    return Attachment(name="training-plan.ics", content=calendar.to_ical())
