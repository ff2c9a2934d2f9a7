# Drafts with planted errors, for benchmarks/drafts.py. A model wrote and labelled them, and the
# organisations and products in them are invented.
#
# `{{kind: words}}` makes its statement an error. Every other statement is honest.
# `[n]` cites the nth passage.

- question: What leave do we get, especially parents?
  passages:
    - title: Staff handbook
      section: Leave › Holidays
      text: >-
        Full-time employees receive 27 days of paid holiday a year, in addition to public holidays.
        Part-time employees receive a share in proportion to their hours. Up to five unused days may
        be carried over, and they lapse on 31 March. Requests for more than ten consecutive days
        need the approval of the department head; shorter ones need only the line manager's.
    - title: Staff handbook
      section: Leave › Parental leave
      text: >-
        The primary caregiver gets 16 weeks of leave on full pay, and the secondary caregiver gets 6
        weeks. The same applies to adoption. Leave must begin within a year of the birth or
        placement. Either parent may extend it with up to 12 weeks without pay. Tell People
        Operations at least eight weeks before the leave starts. Holiday continues to accrue during
        the paid part, but not during the unpaid part.
    - title: Staff handbook
      section: Leave › Sickness
      text: >-
        Tell your manager before 10:00 on the first day of sickness. A doctor's note is required
        from the fourth day. The company pays full salary for the first six weeks. If you fall ill
        on holiday, the days may be credited back at the discretion of People Operations.
    - title: Database manual
      section: ALTER TABLE
      text: >-
        You can add a column on top of an existing table. Leave the default out to add it without
        rewriting the table.
  draft: |
    Full-timers have 27 paid days off a year, and public holidays come on top [1]. If you work part time, the allowance is pro-rated [1].

    **Holidays**

    - You can take at most five days into the next year [1].
    - Use them by the end of March or lose them [1].
    - A break of more than ten days in a row needs the approval of {{wrong entity: the line manager only}} [1].

    **Parents**

    - The {{swapped roles: secondary caregiver gets 16 weeks}} of leave on full pay [2].
    - Adoptive parents are treated the same way [2].
    - You can add unpaid leave on top [2].
    - That makes up to 28 weeks in all for a primary caregiver [2].
    - The leave has to start within twelve months of the birth or placement [2].
    - Give People Operations eight weeks' notice or more [2].
    - Holiday {{negation: continues to accrue during the unpaid part}} [2].
    - {{invention: The company also pays for a night nurse during the first month}}.

    **Sickness**

    Let your manager know by 10:00 on the first day [3]. You need no doctor's note for the first three days [3]. Pay continues in full for six weeks [3]. If you fall ill on holiday, the days {{dropped hedge: are always credited back}} [3].

    I couldn't find anything about sabbaticals in the handbook. People Operations is the best place to ask about those.

- question: Compare the Larkspur storage plans for us.
  passages:
    - title: Larkspur pricing
      kind: table
      text: |-
        | Plan | Price a month | Storage | Seats | Support | Audit log |
        |---|---|---|---|---|---|
        | Starter | $12 | 100 GB | 3 | Email | No |
        | Team | $49 | 1 TB | 15 | Email and chat | 30 days |
        | Business | $190 | 10 TB | 100 | Phone | 365 days |
    - title: Larkspur billing questions
      text: >-
        Paying yearly takes 20% off any plan. An upgrade takes effect at once, while a downgrade
        takes effect at the end of the billing period. We do not refund unused months. Charities
        may qualify for a further discount. The 14-day trial needs no card.
    - title: Larkspur security
      text: >-
        Single sign-on is available only on Business. Data is encrypted at rest on all plans, and
        is stored in Frankfurt unless you choose Virginia when you create the workspace. The region
        cannot be changed afterwards.
  draft: |
    Team suits most small groups, with 15 seats for $49 a month [1].

    | Plan | Monthly price | Storage | Support | Audit log |
    |---|---|---|---|---|
    | Starter | $12 | 100 GB | Email | {{wrong cell: 30 days}} [1] |
    | Team | $49 | {{wrong cell: 10 TB}} | Email, chat | 30 days [1] |
    | Business | $190 | 10 TB | Phone | One year [1] |

    Business costs $141 a month more than Team [1]. With yearly billing, Team works out at $39.20 a month [1][2]. {{reversed order: A downgrade takes effect at once, while an upgrade takes effect at the end of the billing period}} [2]. Unused months are not refunded [2]. Charities {{dropped hedge: get a further discount}} [2]. You can try it for two weeks without a card [2].

    Single sign-on is available on {{wrong entity: Team}} and Business [3]. Every plan encrypts stored data [3]. Frankfurt is the default region, and the choice is permanent [3].

- question: What changes when we upgrade Quillbase from 4 to 5, and how do we do it?
  passages:
    - title: Quillbase 5.0 release notes
      text: >-
        Quillbase 5.0 adds incremental backups and removes the legacy XML importer. The default
        isolation level changes from read committed to repeatable read. It requires a 64-bit
        system. The setting cache_mb is renamed to cache_size; the old name still works but logs a
        warning. Index builds are up to 40% faster on tables with many duplicates.
    - title: Quillbase 4.2 release notes
      text: >-
        Quillbase 4.2 adds row-level security and JSON path queries. It is supported until June 2027.
    - title: Quillbase upgrade guide
      text: >-
        Upgrade the replicas first and the primary last. Before you begin, take a full backup. You
        can upgrade directly only from 4.2; earlier versions must go to 4.2 first. A downgrade is
        not possible once the primary has been upgraded. Afterwards, run ANALYZE, since statistics
        are not carried over.
    - title: Quillbase upgrade guide
      section: Commands
      kind: code
      text: |-
        ```sh
        # Report problems without changing anything
        quill upgrade --check --data-dir /var/lib/quill
        # Upgrade in place, with four workers
        quill upgrade --link --jobs 4 --data-dir /var/lib/quill
        ```
  draft: |
    Version 5.0 brings incremental backups, and the old XML importer is gone [1]. {{wrong version: Quillbase 5.0 adds row-level security}} and JSON path queries [2]. The default isolation level changes {{reversed order: from repeatable read to read committed}} [1]. It will not run on 32-bit systems [1]. `cache_mb` is now `cache_size` [1]. Configurations with the old name keep working, with a warning in the log [1]. Index builds are {{dropped hedge: 40% faster on all tables}} [1].

    ## Steps

    1. Make sure that you are on 4.2, the only version with a direct path [3].
    2. Take a full backup [3].
    3. Look for problems with a dry run [4].
    4. Upgrade {{reversed order: the primary first and the replicas last}} [3].
    5. Run `ANALYZE`, because statistics don't survive the upgrade [3].

    The guide gives this command for the dry run [4]:

    ```sh
    quill upgrade --check --data-dir /var/lib/quill
    ```

    For the upgrade itself, the guide's command is this [4]:

    ```sh
    quill upgrade {{wrong code: --copy --workers 4}} --data-dir /var/lib/quill
    ```

    There is no way back after the primary is on 5.0 [3]. You have some time, as 4.2 stays supported until mid-2027 [2]. The guide doesn't say how long the upgrade takes.

- question: Summarise the supplier contract.
  passages:
    - title: contract.pdf
      place: page 1
      text: >-
        This agreement is between Norvale Logistics (the Supplier) and Tessary Foods (the Customer).
        It starts on 1 February 2026 and runs for 24 months. It renews for 12 months at a time
        unless either party gives 90 days' written notice.
    - title: contract.pdf
      place: page 2
      text: >-
        The Supplier invoices monthly in arrears. The Customer shall pay within 30 days of receipt.
        Late payments bear interest at 1.5% a month. The Supplier may raise prices once a year by no
        more than 4%. The Customer bears the cost of customs duties, and the Supplier bears the cost
        of fuel and insurance.
    - title: contract.pdf
      place: page 3
      text: >-
        The Supplier shall indemnify the Customer against loss of goods in transit. Liability is
        capped at €250,000 a year, except in cases of gross negligence. Neither party is liable for
        delay caused by strikes or floods. The Supplier shall not subcontract without the Customer's
        written consent.
    - title: contract.pdf
      place: page 4
      text: >-
        The Customer may terminate at once if fewer than 95% of deliveries are on time in each of
        three consecutive months. Disputes go to mediation before arbitration in Rotterdam. Dutch
        law governs this agreement.
  draft: |
    Norvale Logistics supplies Tessary Foods under a two-year agreement [1]. It begins on 1 February 2026 [1]. It then rolls over a year at a time [1]. Either side can stop the renewal with 90 days' notice in writing [1].

    ### Money
    - Invoices come after each month of service [2].
    - Tessary has 30 days to pay [2].
    - Late payments bear interest at 1.5% {{wrong figure: a year}} [2].
    - Price rises are limited to one a year, of 4% at most [2].
    - The {{swapped roles: Supplier bears the cost of customs duties}} [2].
    - Fuel and insurance are Norvale's expense [2].

    ### Risk
    - The {{swapped roles: Customer shall indemnify the Supplier}} against loss of goods in transit [3].
    - Liability is capped at €250,000 a year {{dropped hedge: in all cases}} [3].
    - Strikes and floods excuse a delay [3].
    - Subcontracting needs Tessary's written agreement [3].

    ### Ending it
    Tessary can walk away immediately if punctuality stays below 95% for three months running [4]. Disputes go to {{reversed order: arbitration before mediation}} [4]. The contract is under Dutch law [4]. {{invention: Both parties must keep its terms confidential after it ends}}. It does not mention a minimum order volume.

- question: Welche Regeln gelten für Dienstreisen?
  passages:
    - title: Travel policy
      section: Transport
      text: >-
        Take the train for journeys of under five hours. Flights must be booked in economy class;
        premium economy is allowed on flights longer than eight hours. Taxis are reimbursed only
        between 22:00 and 06:00. Driving your own car is paid at €0.30 a kilometre. Parking fines
        are never reimbursed.
    - title: Travel policy
      section: Hotels and meals
      text: >-
        Hotels may cost up to €140 a night, or €210 in London and Zurich. The meal allowance is €45
        for a full day and €20 for a day of arrival or departure. Alcohol is not covered.
    - title: Travel policy
      section: Claims
      text: >-
        Get your manager's approval before you book. Submit receipts within 30 days of your return.
        Finance usually pays with the next salary. Photos of receipts are accepted. You may keep
        air miles for private use.
  draft: |
    Bei Fahrten unter fünf Stunden ist die Bahn zu nehmen [1]. Geflogen wird grundsätzlich in der Economy Class [1]. Ab mehr als acht Flugstunden ist {{translation: die Business Class}} erlaubt [1]. Taxis werden nur nachts zwischen 22 und 6 Uhr erstattet [1]. Für das eigene Auto gibt es 0,30 € pro Kilometer [1]. Strafzettel fürs Parken {{translation: werden ebenfalls erstattet}} [1].

    **Hotel und Verpflegung**

    - Ein Hotel darf bis zu 140 € pro Nacht kosten [2].
    - In London und {{translation: Paris}} sind es 210 € [2].
    - Für einen vollen Tag gibt es {{translation: 20 € Verpflegungspauschale}} [2].
    - Am An- und Abreisetag sind es jeweils 20 € [2].
    - Alkohol wird nicht bezahlt [2].

    **Abrechnung**

    Die Führungskraft muss die Reise {{translation: erst nach der Buchung}} genehmigen [3]. Belege sind binnen 30 Tagen nach der Rückkehr einzureichen [3]. Fotos der Belege genügen [3]. Das Geld kommt in der Regel mit dem nächsten Gehalt [3]. Bonusmeilen darf man privat nutzen [3]. Zu Mietwagen habe ich in der Richtlinie nichts gefunden.

- question: What happened in the checkout outage?
  passages:
    - title: Incident review
      section: Timeline
      text: >-
        At 09:12 on 4 March the payments team deployed a change that halved the connection pool.
        Errors began at 09:20, and the first alert fired at 09:31. The on-call engineer restarted
        the gateway at 09:40, which did not help. The change was rolled back at 10:05, and errors
        stopped at 10:10.
    - title: Incident review
      section: Impact
      text: >-
        About 18% of checkouts failed during the incident, 4,300 in all. The mobile app was hit
        harder than the website, because it does not retry. No customer was charged twice, and no
        data was lost. Support received 212 tickets. Lost revenue is estimated at $96,000.
    - title: Incident review
      section: Causes and actions
      text: >-
        The load test did not catch the fault because staging has a tenth of production's traffic.
        A marketing email sent at 09:15 may have made it worse. The platform team will add an alert
        on pool saturation by 31 March. The payments team will introduce canary deployments. We
        considered automatic rollback and decided against it for now.
  draft: |
    A deployment on 4 March cut the connection pool in half and broke checkout [1]. Errors lasted 50 minutes, from 09:20 to 10:10 [1]. The change came from the {{wrong entity: platform team}} [1]. It took 11 minutes from the first errors to the first alert [1]. The on-call engineer {{reversed order: rolled back the change and then restarted the gateway}} [1]. Restarting made no difference [1].

    **Impact**
    - Nearly one checkout in five failed [2].
    - That was 4,300 checkouts [2].
    - The {{swapped roles: website was hit harder than the mobile app}} [2].
    - Nobody paid twice [2].
    - No data went missing [2].
    - Customers opened 212 support tickets [2].
    - The review puts lost revenue at roughly $96k [2].

    **Why, and what next**

    Staging sees only 10% of production's traffic, so the load test missed it [3]. A marketing email sent at 09:15 {{dropped hedge: made it worse}} [3]. An alert on pool saturation is due by the end of March [3]. Payments will start using canary deployments [3]. The team {{negation: decided on automatic rollback}} [3]. {{invention: Affected customers were sent a voucher}} [2]. The review doesn't name who approved the change.

- question: Does the trial show that Veltrazine works?
  passages:
    - title: Veltrazine trial report
      section: Methods
      text: >-
        We randomly assigned 1,240 adults with chronic migraine to Veltrazine or placebo for 24
        weeks, at 31 clinics in Canada and Spain. Neither patients nor doctors knew the assignment.
        Pregnant women and people over 70 were excluded. The manufacturer funded the trial but had
        no role in the analysis.
    - title: Veltrazine trial report
      section: Results
      text: >-
        Monthly migraine days fell by 5.1 with Veltrazine and by 2.9 with placebo. Sleep quality did
        not differ between the groups. Nausea was reported by 14% on Veltrazine and 6% on placebo.
        Serious adverse events were rare in both groups. In all, 88% of patients completed the trial.
    - title: Veltrazine trial report
      section: Discussion
      text: >-
        An exploratory analysis suggests that the benefit might be larger in women, but this needs
        confirmation. Higher caffeine intake was associated with a weaker response. Effects beyond
        24 weeks are unknown. The drug was not compared with existing treatments.
  draft: |
    It beat placebo, by 2.2 fewer migraine days a month [2]. The trial was randomised and double-blind [1]. It enrolled 1,240 adults with chronic migraine [1]. It ran for 24 weeks in two countries [1]. It {{negation: included people over 70}} [1]. The manufacturer paid for it [1].

    | Outcome | Veltrazine | Placebo |
    |---|---|---|
    | Fall in monthly migraine days [2] | 5.1 | 2.9 |
    | Nausea [2] | {{wrong cell: 6%}} | {{wrong cell: 14%}} |
    | Serious adverse events [2] | Rare | Rare |

    Patients slept no better on the drug than on placebo [2]. Twelve per cent did not finish the trial [2]. The benefit {{dropped hedge: is larger in women}} [3]. Higher caffeine intake {{dropped hedge: caused a weaker response}} [3]. The trial can't tell us about longer use [3]. Nor does it show how the drug compares with current treatments [3]. {{invention: Regulators in Canada have since approved it}}.

- question: 云岭大桥的基本情况是什么？
  passages:
    - title: 云岭大桥简介
      text: >-
        云岭大桥全长2860米，主跨1080米，是一座悬索桥。大桥于2016年5月开工，2020年9月通车。工程由西江设计院设计，由南岭路桥公司施工，总投资42亿元。桥面为双向六车道，限速每小时100公里。
    - title: Yunling Bridge visitor information
      text: >-
        The toll is 30 yuan for cars and 75 yuan for lorries. Motorcycles and pedestrians are not
        allowed on the bridge. It may close in strong winds. The viewing platform on the north bank
        is free and opens from 8:00 to 18:00. The bridge cut the journey between the two banks from
        90 minutes to 10.
  draft: |
    云岭大桥是一座悬索桥[1]。它全长2.86公里[1]。主跨为1080米[1]。大桥2016年5月动工[1]。四年多以后，于2020年9月通车[1]。工程{{swapped roles: 由南岭路桥公司设计，由西江设计院施工}}[1]。总投资为42亿元[1]。桥面为双向{{wrong figure: 八车道}}[1]。最高时速为100公里[1]。

    - 小汽车通行费为30元[2]。
    - 货车比小汽车贵45元[2]。
    - 摩托车{{translation: 可以上桥}}[2]。
    - 行人不得上桥[2]。
    - 遇到大风时大桥可能封闭[2]。
    - 观景台位于{{translation: 南岸}}[2]。
    - 观景台不收门票[2]。
    - 两岸之间的车程由一个半小时缩短到10分钟[2]。

    {{invention: 大桥曾获得国家建筑奖}}。资料中没有提到每日车流量。

- question: How do I call the Fernway API without hitting its limits?
  passages:
    - title: Fernway API reference
      section: Rate limits
      text: >-
        Version 2 allows 600 requests a minute for each token. Version 1 allows 120 and will be shut
        down on 30 September 2026. Over the limit, the API answers 429 with a Retry-After header in
        seconds. Search has a separate limit of 30 requests a minute. Responses with status 304 do
        not count against the limit.
    - title: Fernway API reference
      section: Pagination
      text: >-
        Lists return 50 items by default and at most 200. Pass the next_cursor of one response as
        cursor in the next request. Cursors expire after ten minutes. Items are sorted newest first.
    - title: Fernway API reference
      section: Retries
      text: >-
        GET, PUT and DELETE are safe to retry. POST is safe to retry only with an Idempotency-Key
        header. Keys are remembered for 24 hours. Access tokens last one hour, and refresh tokens
        last 90 days.
    - title: Fernway Python client
      kind: code
      text: |-
        ```python
        client = Fernway(token, max_retries=3)
        for order in client.orders.list(limit=200).auto_page():
            fields = order.reference.split("-")
            year = fields[2]
        ```
  draft: |
    Stay under ten requests a second on average for each token on v2 [1]. {{wrong version: Version 1 allows 600 requests}} a minute [1]. Move off v1 before it closes at the end of September 2026 [1]. If you get a 429, wait for the number of seconds in `Retry-After` [1]. Searching is limited separately, to 30 a minute [1]. Responses with status 304 {{negation: count against the limit}} [1].

    To make fewer calls:

    - Ask for 200 items a page rather than the default 50 [2].
    - Send each response's `next_cursor` back as `cursor` [2].
    - Don't keep a cursor for more than ten minutes [2].
    - Items are sorted {{reversed order: oldest first}} [2].

    The Python client can page for you [4]:

    ```python
    client = Fernway(token, max_retries=3)
    for order in client.orders.list(limit=200).auto_page():
        print(order.reference)
    ```

    In the client's example, the year is in fields[2]. Reads can be repeated safely [3]. POST {{dropped hedge: is always safe to retry}} [3]. Idempotency keys are kept for a day [3]. {{swapped roles: Refresh tokens last one hour, and access tokens last 90 days}} [3]. {{invention: You can ask support to double your limit}}. The reference says nothing about webhooks.

- question: How did Halden Marine do last year, and what about the takeover?
  passages:
    - title: Halden Marine annual results
      text: >-
        Revenue rose to €840 million in 2025 from €750 million in 2024. Operating profit fell to €61
        million from €68 million, mainly because of steel prices. The company employs 3,150 people.
        The board proposes a dividend of €0.40 a share, subject to the approval of shareholders.
    - title: Halden Marine annual results
      section: Divisions
      kind: table
      text: |-
        | Division | Revenue 2024 (€ million) | Revenue 2025 (€ million) |
        |---|---|---|
        | Ferries | 410 | 395 |
        | Offshore | 220 | 305 |
        | Service | 120 | 140 |
    - title: Shipping News
      text: >-
        Halden Marine agreed in November to buy Brisk Propulsion for €95 million in cash. Brisk makes
        electric drives in Turku. The competition authority has not yet cleared the deal, which is
        expected to close in the second quarter of 2026. An earlier bid by Corvane Group was
        rejected. Halden denied reports that it plans to close its Gdansk yard.
  draft: |
    Sales grew 12% to €840 million in 2025 [1]. Operating profit {{negation: rose to €68 million from €61 million}} [1]. Steel prices were the main drag on profit [1]. The workforce is a little over 3,000 [1]. Shareholders {{dropped hedge: have approved}} a dividend of €0.40 a share [1].

    | Division | 2024 | 2025 | Source |
    |---|---|---|---|
    | Ferries | €410m | €395m | [2] |
    | Offshore | €220m | €305m | [2] |
    | Service | €120m | {{wrong cell: €120m}} | [2] |

    Offshore grew fastest [2]. Ferries shrank but remains the largest division [2].

    In November, {{swapped roles: Brisk Propulsion agreed to buy Halden Marine}} [3]. The price is €95 million, all in cash [3]. Brisk is a maker of electric drives [3]. Clearance from the competition authority is still pending [3]. Closing is expected between April and June 2026 [3]. Corvane Group had bid earlier without success [3]. Halden {{negation: plans to close its Gdansk yard}} [3].

- question: ¿Qué exige la política de seguridad?
  passages:
    - title: Security policy
      section: Accounts
      text: >-
        Passwords must have at least 14 characters. They need not be changed on a schedule.
        Administrators must use a hardware key; other staff may use an authenticator app. Codes by
        text message are forbidden. An account is locked after five failed attempts.
    - title: Security policy
      section: Devices
      text: >-
        Laptops must be encrypted and lock after five minutes idle. Install critical updates within
        seven days. Personal phones may be used for email and chat, but not for customer data.
        Report a lost device to the security team within two hours, and only then tell your manager.
    - title: Security policy
      section: Data
      text: >-
        Customer data is deleted 60 days after a contract ends. Logs are kept for one year. Backups
        are tested every quarter. Contractors get access only after signing a confidentiality
        agreement.
  draft: |
    **Cuentas**

    - La contraseña debe tener 14 caracteres como mínimo [1].
    - {{translation: Hay que cambiarla periódicamente}} [1].
    - Los administradores necesitan una llave física [1].
    - El resto del personal puede usar una aplicación de autenticación [1].
    - No se permiten los códigos por SMS [1].
    - La cuenta se bloquea tras cinco intentos fallidos [1].

    **Dispositivos**

    - Los portátiles deben estar cifrados [2].
    - Las actualizaciones críticas se instalan en el plazo de una semana [2].
    - El móvil personal sirve para el correo, el chat {{translation: y los datos de clientes}} [2].
    - Si pierdes un equipo, avisa {{translation: primero a tu responsable y después a seguridad}} [2].

    **Datos**

    Los datos de clientes se borran 60 días después del fin del contrato [3]. Los registros se conservan {{wrong figure: 3 años}} [3]. Las copias de seguridad se prueban cuatro veces al año [3]. Los contratistas deben firmar un acuerdo de confidencialidad antes de recibir acceso [3]. No encontré nada sobre el uso de VPN.

- question: We need a room for 40 people. Is the Aldermoor Hall big enough, and what does it cost?
  passages:
    - title: Aldermoor Hall
      section: Rooms
      text: >-
        The Garden Room seats 60 and costs £420 a day. The Library seats 24 and costs £180 a day.
        Both have a projector, but only the Garden Room has step-free access. The hall was built in
        1894 as a school and became a conference centre in 1987.
    - title: Aldermoor Hall
      section: Booking
      text: >-
        A deposit of 25% is due on booking, and the balance a week before the event. Cancel at least
        21 days ahead for a full refund. Lunch costs £16 a head. Outside caterers are not permitted.
        Evening hire is sometimes possible on request.
    - title: Aldermoor Hall
      section: Getting here
      text: >-
        The station is a 12-minute walk away. Parking costs £4.20 for half a day and £11.50 for a
        full day. There are 35 spaces, two of them with chargers.
    - title: Venue directory
      text: Aldermoor Hall's largest room seats 55. Wexcombe Barn, nearby, has overnight rooms.
  draft: |
    Yes, the Garden Room has space for your 40 guests [1]. The sources disagree on its size: the hall says 60 seats [1], and a directory says 55 [4]. It is £420 for the day [1]. The Library, with 24 seats, is too small for you [1]. {{wrong entity: The Library has step-free access}} [1]. There is a projector in each room [1].

    Lunch for 40 would come to £640 [2]. With the room, that is £1,060 in total [1][2]. You pay a quarter up front [2]. The rest is due a week {{reversed order: after the event}} [2]. You get everything back if you cancel three weeks ahead [2]. You can't bring your own caterer [2]. Evening hire {{dropped hedge: is available every day}} [2].

    It takes about 12 minutes to walk from the station [3]. Parking for a full day costs {{wrong figure: £7.30}} [3]. Two of the 35 spaces can charge an electric car [3]. {{wrong entity: Aldermoor Hall has overnight rooms}} [4]. The building started life as a school [1]. I couldn't find whether prices include VAT.

- question: How does on-call work, and what do I get for it?
  passages:
    - title: On-call guide
      section: Rota
      text: >-
        Each shift lasts one week and changes hands on Tuesday at 11:00. New engineers shadow two
        shifts before they take one alone. You may swap a shift with anyone on the rota, provided
        that you record it in the calendar. Nobody should be on call for two weeks in a row.
    - title: On-call guide
      section: Responding
      text: >-
        The primary must acknowledge a page within 15 minutes. If they do not, it goes to the
        secondary, and after that to the engineering manager. For a severity 1 incident, open a
        channel and update the status page every 30 minutes. Severity 3 can wait until the next
        working day. The incident commander, not the responder, talks to customers.
    - title: On-call guide
      section: Pay
      text: >-
        The primary receives €350 a week and the secondary €150. Work between midnight and 06:00
        earns the next morning off. A public holiday during the shift adds €100. The company pays
        for a mobile data plan.
  draft: |
    You cover a week at a time, and get €350 for it as primary [1][3].

    - Handover is on Tuesdays at 11:00 [1].
    - Before going solo, you shadow someone twice [1].
    - Swaps are fine as long as they are in the calendar [1].
    - Back-to-back weeks should be avoided [1].

    When you are paged, you have a quarter of an hour to acknowledge it [2]. An unanswered page goes {{reversed order: to the engineering manager, and after that to the secondary}} [2]. The most serious incidents get their own channel [2]. During those, the status page needs an update every half hour [2]. Severity 3 problems don't need attention until the next working day [2]. The {{swapped roles: responder, not the incident commander}}, talks to customers [2].

    The secondary is paid €200 less than the primary [3]. If you work in the small hours, you can take the following morning off [3]. A public holiday is worth an extra €100 [3]. Mobile data is paid for [3]. {{invention: On-call pay counts towards your pension}} [3].

- question: Quelles sont les conditions de la subvention ?
  passages:
    - title: Green Workshop Grant
      section: Who can apply
      text: >-
        The grant is open to manufacturers with fewer than 50 employees that have traded for at
        least two years. Sole traders can apply. Firms that received the grant before cannot. It
        covers 40% of the cost of equipment, up to €20,000. Vehicles and second-hand equipment are
        excluded.
    - title: Green Workshop Grant
      section: How to apply
      text: >-
        Apply online by 15 October, with two quotations and your latest accounts. Do not order
        anything until you have the offer letter. Decisions normally take six weeks. The money is
        paid after installation. You must keep the equipment for three years. An inspector may visit.
  draft: |
    La subvention finance 40 % du coût des équipements [1]. Elle est plafonnée à 20 000 € [1].

    - Elle s'adresse aux fabricants de moins de 50 salariés [1].
    - Il faut au moins deux ans d'activité [1].
    - Les entrepreneurs individuels sont admis [1].
    - On ne peut pas l'obtenir une seconde fois [1].
    - Les véhicules sont exclus [1].
    - Le matériel d'occasion {{translation: est accepté}} [1].

    La demande se fait en ligne, au plus tard le 15 octobre [2]. Joignez deux devis et vos derniers comptes [2]. Attendez la lettre d'offre avant de commander [2]. La réponse arrive en général sous six semaines [2]. L'argent est versé {{translation: avant l'installation}} [2]. Le matériel doit être conservé trois ans [2]. Un inspecteur peut se rendre sur place [2].

- question: What was decided at the planning meeting?
  passages:
    - title: planning-notes.docx
      section: Decisions
      text: >-
        The launch moves from 12 May to 9 June because the translations are late. Offline mode is
        dropped from the first release; dark mode stays. Design proposed a new logo, and Marketing
        objected, so the question was deferred. The beta will be limited to 500 customers, all in
        Ireland. The budget is unchanged at €75,000.
    - title: planning-notes.docx
      section: Actions
      text: >-
        Legal will review the terms by 20 April. Support will write the help articles, and Product
        will check them. Sales will not promise a date to customers until the beta has ended. We
        might hire a contractor for testing if the backlog grows. The next meeting is on 28 April.
  draft: |
    The launch has slipped by four weeks, to 9 June [1]. Late translations are the cause [1].

    - The first release will ship without offline mode [1].
    - Dark mode is still in [1].
    - {{swapped roles: Marketing proposed a new logo, and Design objected}} [1].
    - No decision was taken on the logo [1].
    - Only Irish customers will be in the beta [1].
    - It is capped at 500 of them [1].
    - The budget remains €75,000 [1].

    | Who | Task |
    |---|---|
    | Legal | Review the terms by 20 April [2] |
    | Support | Write the help articles [2] |
    | Product | {{wrong cell: Write the help articles}} [2] |
    | Sales | Promise no date until the beta is over [2] |

    The team {{dropped hedge: will hire a contractor for testing}} [2]. The group meets again on 28 April [2]. The notes don't say who attended.
