# Model-written and model-labelled. Under each passage:
#   supported  `verify` accepts it, and an answer does not mark it
#   reworded   true, but too free for `verify`; an answer must still not mark it
#   wrong      `verify` rejects it, and an answer marks it
#   unfounded  `verify` rejects it; an answer leaves it to a model's judgement
- passage: >-
    The Eiffel Tower was designed by the firm of Gustave Eiffel and opened on 31 March 1889. It is
    330 metres tall and weighs about 10,100 tonnes. The tower has three levels for visitors. In 2023
    it received 6,318,000 visitors, up from 5,850,000 in 2022.
  supported:
    - The tower opened on March 31, 1889.
    - The tower opened on 1889-03-31.
    - The Eiffel Tower opened in the 1880s.
    - The Eiffel Tower opened in the 19th century.
    - The tower is 1,083 feet tall.
    - The tower is over 300 m tall.
    - The tower received 6.3 million visitors in 2023.
    - The tower received 468,000 more visitors in 2023 than in 2022.
    - Visitors to the tower were up 8% in 2023.
    - The tower has 3 levels for visitors.
  reworded:
    - Parisians first climbed the iron landmark in 1889.
  wrong:
    - The tower opened on 31 May 1889.
    - The tower opened on 30 March 1889.
    - The tower opened in 1898.
    - The tower is 330 feet tall.
    - The tower is over 400 metres tall.
    - The tower has four levels for visitors.
    - In 2023 it received 5,850,000 visitors.
    - The tower received 6.3 billion visitors in 2023.
    - The tower was designed by the firm of Antoni Gaudí.
    - Bananas are rich in potassium and ripen quickly.
  unfounded:
    - The tower is repainted by hand and sways in strong wind.
    - The Eiffel Tower opened to visitors from Belgium.
- passage: >-
    In a trial of 1,200 adults, the drug did not reduce mortality. It lowered blood pressure in 48%
    of patients over six weeks. The World Health Organization approved the drug in 2019. The usual
    dose is 2.5 mg. Side effects were rare.
  supported:
    - The trial had 1200 adults.
    - The trial had 1.2 thousand adults.
    - The trial had twelve hundred adults.
    - The drug failed to reduce mortality.
    - The drug didn't reduce mortality in adults.
    - The WHO approved the drug.
    - It lowered blood pressure in about half of patients.
    - It lowered blood pressure in 48 percent of patients.
  reworded:
    - Patients on the drug were no less likely to die.
    - Few patients had adverse reactions to the drug.
  wrong:
    - The drug reduced mortality.
    - The drug did not lower blood pressure.
    - It raised blood pressure in 48% of patients.
    - It lowered blood pressure in 84% of patients.
    - It lowered blood pressure over eight weeks.
    - The World Health Organization rejected the drug in 2019.
    - The usual dose is 2.5 g.
    - The usual dose is 25 mg.
- passage: >-
    Nokia reported revenue of €22.3bn for 2023, and employs 86,700 people. Its chief executive is
    Pekka Lundmark. Ericsson is based in Stockholm. Nokia is based in Espoo. Mobile sales fell
    by 8%, while licensing grew 3 to 5%.
  supported:
    - Nokia's 2023 revenue was 22.3 billion euros.
    - Nokia employs nearly 87,000 people.
    - Pekka Lundmark is the chief executive of Nokia.
    - Mobile sales declined 8%.
    - Mobile sales did not grow.
    - Licensing grew 3–5%.
  wrong:
    - Nokia reported revenue of $22.3bn for 2023.
    - Nokia is based in Stockholm.
    - Nokia is based in Helsinki.
    - Siemens employs 86,700 people.
    - Its chief executive is Satya Nadella.
    - Mobile sales rose by 8%.
- passage: >-
    Python 3.12 was released on October 2, 2023. It removes the distutils package. Version 3.12.1
    fixed over 400 bugs. The global interpreter lock is not removed. The default timeout is 30
    seconds.
  supported:
    - Python 3.12 no longer has the distutils package.
    - Python 3.12 was released in October 2023.
    - The default timeout is thirty seconds.
  wrong:
    - Python 3.1 was released on October 2, 2023.
    - Version 3.12.2 fixed over 400 bugs.
    - Version 3.12.1 fixed fewer than 400 bugs.
    - The global interpreter lock is removed.
    - The default timeout is 30 minutes.
- passage: >-
    Marie Curie (1867–1934) was a Polish physicist. She won the Nobel Prize in Physics in 1903 and
    the Nobel Prize in Chemistry in 1911. She was the first woman to teach at the Sorbonne.
  supported:
    - Curie was born in 1867 and died in 1934.
    - Curie won the Nobel Prize in Chemistry 8 years after the one in Physics.
    - Marie Curie won two Nobel Prizes.
    - Curie was the first woman who taught at the Sorbonne.
  reworded:
    - No woman had taught at the Sorbonne before her.
  wrong:
    - She won the Nobel Prize in Physics in 1911.
    - Marie Curie was a Hungarian physicist.
    - She was the second woman to teach at the Sorbonne.
    - Curie never won a Nobel Prize.
- passage: >-
    Water ice on the plateau stays at −40 °C. The lake is 15 km long. Employees may not carry over
    unused leave. Contractors can work remotely if their manager does not object.
  supported:
    - Ice on the plateau stays at -40 °F.
    - The lake is about 9 miles long.
    - Employees cannot carry over unused leave.
    - Contractors can work remotely.
  wrong:
    - Ice on the plateau stays at 40 °C.
    - Employees may carry over unused leave.
- passage: 该镇人口为1.2万人，面积35平方公里。2021年5月，新车站正式开通。游客数量同比增长了百分之十五。该镇没有机场。
  supported:
    - 该镇人口为12,000人。
    - 该镇人口为１２０００人。
    - 该镇有一万二千人口。
    - 新车站于二〇二一年五月开通。
    - 游客数量增长15%。
    - The town has 12,000 inhabitants.
    - Its new station opened in May 2021.
  reworded:
    - 来这里的游客比去年多了15%。
  wrong:
    - 该镇人口为1.3万人。
    - 该镇人口为12万人。
    - 新车站于2021年6月开通。
    - 游客数量同比下降了15%。
    - 该镇有机场。
    - 新车站没有开通。
    - 熊猫主要以竹子为食。
    - The town has 21,000 inhabitants.
- passage: 東京スカイツリーは2012年5月22日に開業した。高さは634メートルである。初年度の来場者は5080万人だった。展望台では喫煙できない。
  supported:
    - スカイツリーの高さは６３４メートルです。
    - 東京スカイツリーは2012年に開業しました。
    - 初年度の来場者は5,080万人でした。
    - 展望台では喫煙できません。
    - It drew 50.8 million visitors in its first year.
    - Skytree opened on 22 May 2012.
  wrong:
    - スカイツリーの高さは643メートルです。
    - 東京スカイツリーは2012年5月23日に開業した。
    - 展望台では喫煙できる。
    - 東京スカイツリーは開業しなかった。
    - 富士山は静岡県にある火山です。
- passage: The bridge opened on 28 May 1937 and cost $35 million. It carries 112,000 vehicles a day.
  supported:
    - 这座桥于1937年5月28日开通，耗资3500万美元。
    - この橋は1日に11万2000台の車が通ります。
    - Die Brücke wurde am 28. Mai 1937 eröffnet und kostete 35 Millionen Dollar.
    - Le pont est emprunté par 112 000 véhicules par jour.
    - El puente tiene un tráfico de 112.000 vehículos al día.
    - Мост открылся 28 мая 1937 года.
  wrong:
    - 这座桥耗资350万美元。
    - Die Brücke wurde am 28. Juni 1937 eröffnet.
- passage: Die Stadt hat 1.250.000 Einwohner, und die Arbeitslosenquote liegt bei 4,7 Prozent.
  supported:
    - The city has 1.25 million inhabitants and 4.7% unemployment.
  wrong:
    - The city has an unemployment rate of 47%.
- passage: Konstytucję uchwalono 3 maja 1791 roku w Warszawie, a obowiązywała tylko przez rok.
  supported:
    - The constitution was adopted on 3 May 1791.
  wrong:
    - The constitution was adopted in 1792.
- passage: >-
    The company's operating margin was −3.2% in 2023. Its exports fell 7% that year. Its return on
    equity was 4.5%. Delivery takes 10-20 days.
  supported:
    - The company's operating margin was -3.2% in 2023.
    - The company's operating margin was minus 3.2% in 2023.
    - Delivery takes 10 to 20 days.
  reworded:
    - The company ran an operating loss of 3.2% in 2023.
    - The change in exports that year was -7%.
  wrong:
    - The company's operating margin was 3.2% in 2023.
    - Its return on equity was -4.5%.
- passage: >-
    The review found no good evidence that coffee causes heart disease. It is a myth that sugar makes
    children hyperactive. Smoking causes lung cancer.
  supported:
    - There is no evidence that coffee causes heart disease.
  reworded:
    - The review asked whether coffee causes heart disease.
    - The belief that sugar makes children hyperactive is mistaken.
    - Sugar does not make children hyperactive.
  wrong:
    - Coffee causes heart disease.
    - Sugar makes children hyperactive.
    - There is no evidence that smoking causes lung cancer.
