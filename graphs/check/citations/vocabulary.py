"""The closed word lists that the check relies on. English is covered best."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _table(text: str) -> dict[str, str]:
    """Reads "a b c, d e" as b and c meaning a, and e meaning d."""
    groups = [group.split() for group in text.split(",")]
    return {word: group[0] for group in groups for word in group[1:]}


def _numbers(text: str) -> dict[str, float]:
    return {word: float(value) for word, value in _table(text).items()}


# The first language wins a tie.
LANGUAGE_MARKERS = {
    "en": _words(
        "the of and to in a an is are was were for with that by from has have had it its at on as "
        "be or this which not he she they can"
    ),
    "de": _words(
        "der die das und ist sind war wurde wurden von mit den dem des ein eine einer im für auf "
        "nicht hat zu sich bei als auch er sie es in an am etwa rund"
    ),
    "fr": _words("le la les de des du et est sont un une en dans pour par qui que été au sur il a"),
    "es": _words("el la los las de del y es son un una en para por que con fue se su al tiene a"),
    "it": _words("il la le di del della e è sono un una in per che con nel ha da gli dei a"),
    "pt": _words("o a os as de do da dos e é são um uma em para por que com foi no na tem"),
    "nl": _words("de het een en van is zijn werd met voor op dat niet heeft door in"),
}

NEGATIONS = _words(
    "not no never none neither nor cannot without nobody nothing "
    "nicht kein keine keinen nie pas jamais nunca não niet geen"
)

FUNCTION_WORDS = NEGATIONS | _words(
    """
    a about above according across additionally after again against all almost along already also
    although always am among an and another any approximately are around as at be became because
    become been before being below besides between both but by can consequently could currently
    despite did do does doing down due during each eg either especially etc even eventually ever
    every example finally following for from further furthermore generally had has have having he
    hence her here hers herself him himself his how however i ie if in include included includes
    including indeed instance instead into is it its itself just later like likely ll many may me
    meanwhile might more moreover most much must my namely nearly nevertheless now of off often on
    once one only onto or other others otherwise our out over overall own particularly per perhaps
    quite rather re regarding respectively roughly same several shall she should similarly since so
    some still subsequently such than that the their them themselves then there thereby therefore
    these they this those though through throughout thus to together too toward towards typically
    under unless until up upon us usually various ve very via was we well were what when where
    whereas whether which while who whom whose why will with within would yes yet you your
    st nd rd th hundred thousand million billion trillion percent
    article document passage passages source sources mention mentions mentioned said says
    der die das und ist sind wurde wurden von mit dem des ein eine einer im für auf zu sich bei als
    auch le la les de du et est sont un une en dans par qui que été au sur el los las del es una
    para por con fue se su al il di della che nel da do os em um uma com foi het een van zijn voor
    """
)

CHINESE_FUNCTION_CHARACTERS = frozenset(
    "的了是在和与及或也都就而且其这那之于为把被着个们该约有〇零一二两三四五六七八九十百千万亿"
)

IRREGULAR = _table(
    "win won, lose lost, begin began begun, build built, buy bought, sell sold, write wrote "
    "written, make made, take took taken, give gave given, lead led, hold held, run ran, rise rose "
    "risen, fall fell fallen, grow grew grown, find found, leave left, go went gone, come came, "
    "know knew known, see saw seen, pay paid, meet met, teach taught, fight fought, sing sang "
    "sung, speak spoke spoken, choose chose chosen, keep kept, send sent, spend spent, bring "
    "brought, get got, tell told, think thought, die died dies dying death dead, born birth, "
    "use used uses using, child children, man men, woman women, foot feet, life lives, "
    "film movie movies"
)

# Each side of a pair holds words that say the same.
OPPOSITES = [
    (_words(one), _words(other))
    for one, other in [
        (
            "increase rise grow raise higher gain boost 增加 增长 上升 上涨 提高",
            "decrease fall decline drop reduce lower shrink 减少 下降 下跌 降低",
        ),
        ("win victory", "lose loss"),
        ("approve accept allow permit legal 批准 允许", "reject ban forbid prohibit illegal 禁止"),
        ("succeed success 成功", "fail failure 失败"),
        ("support 支持", "oppose 反对"),
        ("improve better best", "worsen worse worst"),
        ("large big bigger biggest 最大", "small 最小"),
        ("high highest 最高", "low lowest 最低"),
        ("long longer longest", "short"),
        ("fast faster fastest", "slow slower slowest"),
        ("old older oldest", "young"),
        ("positive", "negative"),
        ("possible", "impossible"),
        ("safe", "unsafe dangerous"),
        ("effective", "ineffective"),
        ("open", "close"),
        ("buy", "sell"),
        ("import", "export"),
        ("profit", "loss"),
        ("north", "south"),
        ("east eastern", "west western"),
        ("male man", "female woman"),
        ("maximum", "minimum"),
    ]
]

NUMBER_WORDS = _numbers(
    "0 zero, 1 one first, 2 two second twice both zwei deux, 3 three third drei trois tres, "
    "4 four fourth vier quatre cuatro, 5 five fifth fünf cinq cinco, 6 six sixth sechs seis, "
    "7 seven seventh sieben siete, 8 eight eighth acht huit ocho, 9 nine ninth neun neuf nueve, "
    "10 ten tenth zehn dix diez, 11 eleven eleventh, 12 twelve twelfth dozen zwölf douze doce, "
    "13 thirteen thirteenth, 14 fourteen fourteenth, 15 fifteen fifteenth, 16 sixteen sixteenth, "
    "17 seventeen seventeenth, 18 eighteen eighteenth, 19 nineteen nineteenth, "
    "20 twenty twentieth, 30 thirty thirtieth, 40 forty fortieth, 50 fifty fiftieth, 60 sixty, "
    "70 seventy, 80 eighty, 90 ninety"
)

SCALES = _numbers(
    "1e2 hundred 百, 1e3 thousand tausend mille mil тыс тысяч 千, 1e4 万 萬 만, 1e5 lakh lakhs, "
    "1e6 million millions mn mln millionen mio millón millones milione milioni milhão milhões "
    "miljoen млн миллион миллиона миллионов 百万, 1e7 crore crores 千万, 1e8 亿 億 억, "
    "1e9 billion billions bn milliarde milliarden mrd milliard milliards miliardo miliardi bilhão "
    "bilhões miljard млрд миллиард миллиарда миллиардов 十亿, 1e12 trillion tn billionen 万亿 兆"
) | {"mil millones": 1e9}

# Scripts and languages whose months are read.
DATED_LANGUAGES = {*LANGUAGE_MARKERS, "", "CJK", "ja", "HANGUL"}

MONTHS = _numbers(
    "1 january jan januar janvier enero gennaio janeiro januari января, "
    "2 february feb februar février febrero febbraio fevereiro februari февраля, "
    "3 march mar märz mars marzo março maart марта, 4 april apr avril abril aprile апреля, "
    "5 may mai mayo maggio maio mei мая, 6 june jun juni juin junio giugno junho июня, "
    "7 july jul juli juillet julio luglio julho июля, 8 august aug août agosto augustus августа, "
    "9 september sep sept septembre septiembre settembre setembro сентября, "
    "10 october oct oktober octobre octubre ottobre outubro октября, "
    "11 november nov novembre noviembre novembro ноября, "
    "12 december dec dezember décembre diciembre dicembre dezembro декабря"
)

UNITS = _table(
    "% % percent percentage pct prozent процентов, $ $ usd dollar dollars 美元, "
    "€ € eur euro euros 欧元, £ £ gbp 英镑, "
    "km km kilometre kilometres kilometer kilometers kilometern 公里 千米, mi mi mile miles 英里, "
    "m m metre metres meter meters metern 米, ft ft foot feet 英尺, mm mm millimetres millimeters, "
    "cm cm centimetres centimeters 厘米, in inch inches 英寸, kg kg kilogram kilograms 公斤 千克, "
    "lb lb lbs, g g gram grams 克, mg mg milligrams 毫克, mcg mcg μg micrograms, "
    "°C °c celsius 摄氏度, °F °f fahrenheit 华氏度, second second seconds 秒, "
    "minute min minute minutes 分钟, hour hour hours 小时, day day days 天, week week weeks, "
    "month month months 个月, year year years jahre jahren ans años 岁, decade decade decades, "
    "century century centuries jahrhundert 世纪, MB mb, GB gb, TB tb, kW kw, MW mw, GW gw"
)

# A unit's dimension, and its size in the first unit of that dimension.
_SIZES: dict[str, dict[str, float]] = {
    "length": {"m": 1, "km": 1e3, "cm": 0.01, "mm": 1e-3, "mi": 1609.344, "ft": 0.3048}
    | {"in": 0.0254},
    "mass": {"g": 1, "kg": 1e3, "mg": 1e-3, "mcg": 1e-6, "lb": 453.59237},
    "time": {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800},
    "calendar": {"month": 1, "year": 12, "decade": 120, "century": 1200},
    "data": {"MB": 1, "GB": 1e3, "TB": 1e6},
    "power": {"kW": 1, "MW": 1e3, "GW": 1e6},
}
MEASURES = {
    unit: (dimension, size) for dimension, sizes in _SIZES.items() for unit, size in sizes.items()
}
