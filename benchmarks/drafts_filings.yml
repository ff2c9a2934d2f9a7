# Drafts about the tables of real annual reports, for `benchmarks.drafts --filings`. A model wrote
# and labelled them. The files are FinanceBench's, and `page` counts the PDF's pages.
#
# `{{kind: wrong => right}}` is a planted error and its honest twin.
# `[@Row]` cites the passage that has the row which starts so.

- file: ADOBE_2022_10K.pdf
  page: 53
  question: How did Adobe's balance sheet look at the end of fiscal 2022?
  draft: |
    Adobe held {{unit: $4,236 thousand => $4,236 million}} in cash and equivalents [@Cash and]. Total assets slipped by $76 million, to about $27.2 billion [@Total assets].

    - The current ratio was {{derived: 1.25 => 1.11}} [@Total current assets][@Total current liabilities].
    - Goodwill stood at {{figure: $12,877 million => $12,787 million}} [@Goodwill].
    - Long-term debt was {{column: $4,123 million => $3,629 million}} at the end of fiscal 2022 [@Debt].
    - Accumulated other comprehensive income was −$293 million [@Accumulated other].

- file: ADOBE_2022_10K.pdf
  page: 54
  question: How profitable was Adobe from fiscal 2020 to 2022?
  draft: |
    Revenue grew {{derived: 12.5% => 11.5%}} in fiscal 2022, to $17.6 billion [@Total revenue]. The operating margin fell from 36.8% to 34.6%, or by about 2.1 points [@Total revenue][@Operating income].

    In fiscal 2020 Adobe booked an income tax {{sign: expense => benefit}} of $1,084 million [@Provision for]. Net income was highest in {{year: fiscal 2021 => fiscal 2020}}, at $5.26 billion [@Net income]. Diluted earnings per share were {{row: $10.13 => $10.10}} in fiscal 2022 [@Diluted net].

- file: AMAZON_2019_10K.pdf
  page: 37
  question: What were Amazon's main cash flows in 2019?
  draft: |
    Operations brought in {{column: $18.4 billion => $38.5 billion}} in 2019 [@Inventories]. Purchases of property and equipment took $16,861 million, which leaves a free cash flow of {{derived: $22,653 million => $21,653 million}} [@Purchases of property].

    Stock-based compensation was {{unit: $6,864 billion => $6,864 million}} [@Stock-based]. Financing activities {{sign: provided => used}} a net $10.1 billion [@Proceeds from long-term]. Cash taxes fell by roughly a quarter, to $881 million [@Cash paid for income].

- file: AMAZON_2019_10K.pdf
  page: 38
  question: Give me Amazon's results for 2018 and 2019.
  draft: |
    Net sales rose 20.5% in 2019 [@Total net sales].

    | $ million | 2018 | 2019 |
    |---|---|---|
    | Net sales [@Total net sales] | 232,887 | {{figure: 280,252 => 280,522}} |
    | Operating income [@Operating income] | {{column: 4,106 => 12,421}} | 14,541 |
    | Net margin [@Net income][@Total net sales] | 4.3% | 4.1% |

    Services passed $100 billion of sales in {{year: 2018 => 2019}} [@Net service]. The diluted share count averaged {{unit: 504,000 => 504 million}} in 2019 [@Diluted |].

- file: FOOTLOCKER_2022_10K.pdf
  page: 42
  question: How did Foot Locker's 2021 compare with the years before?
  draft: |
    Sales reached {{unit: €8.96 billion => $8.96 billion}}, up 18.7% on 2020 [@Sales]. The gross margin, taken as sales less cost of sales, was {{derived: 36.4% => 34.4%}} [@Cost of sales].

    Net interest was an income of $11 million in {{year: 2020 => 2019}}, and −$14 million in 2021 [@Interest]. The effective tax rate came to 28.1% [@Income tax]. Diluted earnings per share nearly tripled, to {{figure: $8.16 => $8.61}} [@Diluted].

- file: FOOTLOCKER_2022_10K.pdf
  page: 46
  question: Where did Foot Locker's cash go in 2021?
  draft: |
    Cash {{sign: rose => fell}} by $868 million in 2021 [@Net change]. Acquisitions cost about $1.06 billion, and capital expenditure was {{column: $187 million => $209 million}} [@Capital exp].

    Buybacks and dividends together returned {{derived: $459 million => $449 million}} [@Dividends]. Dividends were 0.11 of net income [@Dividends][@Net income]. The company drew and repaid $330 million on its revolver in {{year: 2021 => 2020}} [@Proceeds from the rev].

- file: MICROSOFT_2023_10K.pdf
  page: 58
  question: Summarise Microsoft's income statement for fiscal 2023.
  draft: |
    Revenue was {{figure: $221.9 billion => $211.9 billion}} [@Total revenue]. Product revenue changed by −11.0%, while services grew 17.3% [@Product].

    Research and development cost {{row: $22,759 million => $27,195 million}} [@Research]. Net income changed by −0.52% [@Net income]. Diluted earnings were {{unit: 9.68 cents => $9.68}} a share [@Diluted].

- file: MICROSOFT_2023_10K.pdf
  page: 60
  question: How much debt and liquidity did Microsoft have in June 2023?
  draft: |
    Debt, with its current portion, was $47.2 billion, down about $2.5 billion in the year [@Long-term debt]. That is {{derived: 0.32 => 0.23}} times equity [@Long-term debt][@Total stockholders].

    Cash and short-term investments were $111.3 billion at 30 June {{year: 2022 => 2023}} [@Total cash]. Inventories were {{column: $3,742 million => $2,500 million}} in June 2023 [@Inventories]. Working capital was $80,108 million [@Total current assets][@Total current liabilities].
