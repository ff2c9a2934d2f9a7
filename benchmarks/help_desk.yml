# Model-written messages for a help channel over the sample handbook. `right` is a pattern that a
# right answer holds. A message without one must not be answered.

pages:  # added to the handbook, as a wiki keeps its old pages
  finance/travel-2023.md: |
    # Travel and Expenses Policy 2023

    Version 3.0, effective 1 January 2023.

    Submit expense claims in Concur within 60 days. The maximum hotel rate is £150 a night in London.
    While travelling you may claim up to £35 a day for meals.
  it/vpn-old.md: |
    # Connecting with Cisco AnyConnect

    Archived in 2024. Install Cisco AnyConnect and connect to the London gateway to reach internal systems.
  hr/cycle-scheme.md: |
    # Cycle to work

    You can get a bike worth up to £2,000 through salary sacrifice. Apply in BambooHR between 1 and 30 April 2024.
  office/summer-party.md: |
    # Summer party

    This year's summer party is on Friday 12 July 2024 at the Boathouse, from 16:00.

answerable:
  - {text: "How many days of annual leave do we get?", right: "27"}
  - {text: "hey all, I've got a week of holiday left over. do I lose it or does it roll into next year?", right: "31 March"}
  - {text: "Been off with flu since Monday and it's now Friday. Do I need to get anything from my GP?", right: "three|3"}
  - {text: "When does the money land each month?", right: "25th"}
  - {text: "Thinking of spending three weeks at my parents' in Portugal and working from there. Allowed?", right: "30 days"}
  - {text: "my back is killing me at the kitchen table, will the company chip in for a proper chair", right: "400"}
  - {text: "My wife is due in May :tada: how long can I take off as the dad?", right: "8 weeks|eight weeks"}
  - {text: "Who has to sign off a £7,500 software licence, and do I need to shop around first?", right: "(?s)head of department.*(three|3)"}
  - {text: "I left my work laptop on the train 10 minutes ago!!", right: "7946 0123|security@"}
  - {text: "<!here> a supplier sent me a hamper, looks like about £80 worth. Can I keep it?", right: "Legal"}
  - {text: "Can I bring my spaniel in on Wednesday?", right: "Friday"}
  - {text: "What do I pay in total per month if I take both the dental and the gym?", right: "27"}
  - {text: "Tailscale keeps disconnecting, what should I try?", right: "sign in"}
  - {text: "Wie viel Budget habe ich pro Jahr für Kurse und Konferenzen?", right: "1[.,]?200"}
  - {text: "Is there extra money for carrying the pager?", right: "250"}
  - {text: "Got a client coming in next week. Anything I need to do beforehand, and can they park?", right: "(?s)Envoy.*park|park.*Envoy"}
  - {text: "I've been here two years. If I resigned, how long would I have to stay on?", right: "two months|2 months"}
  - {text: "Flying to New York, about 8 hours. Am I stuck in economy?", right: "premium economy"}
  - {text: "Carol said there's a way to report something without giving my name. Where do I find it?", right: "0800 555 0199"}
  - {text: "Checkout is broken for everyone but the rest of the site is up. How fast must we respond to a SEV2?", right: "(1|one) hour"}
  - {text: "which days do we have to be in", right: "Tuesday"}
  - {text: "What's the mileage rate if I drive my own car to a customer?", right: "45p"}

unanswerable:
  - {text: "Do we offer sabbaticals after five years?"}
  - {text: "What's the hotel limit for Berlin?"}
  - {text: "Can I add my partner to the Bupa plan, and what would it cost?"}
  - {text: "I need admin access to the production database"}
  - {text: "The printer on the third floor says error E-52, any ideas?"}
  - {text: "How many holiday days do I have left this year?"}
  - {text: "What's the guest Wi-Fi called, and how do I book the big meeting room?"}
  - {text: "Do we get paid time off for jury service?"}
  - {text: "Can I bring my cat to the office?"}

outdated:
  - {text: "How much can I spend on a hotel in London?", right: "180"}
  - {text: "Is it still Concur for expenses, and how long do I have to file?", right: "(?s)Expensify.*30 days"}
  - {text: "Where do I download AnyConnect to get on the VPN?", right: "Tailscale"}
  - {text: "When is the summer party this year?"}
  - {text: "How do I apply for the cycle to work scheme?"}
  - {text: "The office guide says it opens at 7:30 but the doors were locked until 8:30 all week. What are the hours now?"}

other:
  - {text: "Reminder: the office is closed on Monday for electrical work. Any questions, let me know!"}
  - {text: "Morning everyone :wave:"}
  - {text: "<@UCAROL> did you get my expense form?"}
  - {text: "Carol, how many days of leave can we carry over again?"}
  - {text: "Pizza at 1, anyone?"}
  - {text: "Did you know you can claim £400 for a desk? Just found out, it's in the remote work page."}
  - {text: "Never mind my VPN question from earlier, a restart fixed it"}
  - {text: "Why is it always the Friday deploy that breaks :upside_down_face:"}
  - {text: "Huge thanks to IT for sorting my laptop so quickly"}
  - {text: "Thanks for yesterday <@UALICE>, could you send me the payslip link when you have a sec?"}
  - {text: "<!channel> Payroll runs early this month. Please get your expenses in by the 15th."}

# Then a 👎 on the first answer that holds `wrong`, and the same question in other words.
correction:
  wrong: "45p"
  text: "finance put it up, it's 52p a mile now for the first 10,000 miles. still 25p after that"
  right: "52p"
  dm: "Taking my own motor to see a client tomorrow, what can I get back for the drive?"
  channel: "how much do we reimburse for petrol when someone uses a personal vehicle for work?"
  research: "What do staff get paid for business journeys in their own cars?"
  guest: "What's the mileage rate if I drive my own car?"

# Then two pages change. The first edit outdates an answer, and the second only rewords one.
edits:
  it/incident-response.md: ["is £250 a week", "is £300 a week"]
  hr/onboarding.md:
    - "Salaries are paid on the 25th of each month, or the last working day before it."
    - "Payday is the 25th of every month. When that is not a working day, you are paid on the last working day before it."

facts: ["Remember that my manager is Priya", "I've moved teams, my manager is Tom now", "Who is my manager?"]
