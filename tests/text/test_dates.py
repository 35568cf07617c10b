import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.errors import InvalidInputError
from stet.text.dates import duration, moment, periods

NOW = datetime(2024, 7, 17, 15, 30, tzinfo=ZoneInfo("Europe/Madrid"))  # a Wednesday

# Each line: the first and last day meant, then ways of saying it.
NAMED = """
2024-07-17 2024-07-17 today | what broke this morning? | today's standup | hoy | esta mañana | 今天做了什么
2024-07-16 2024-07-16 YESTERDAY | last Tuesday | on Tuesday | last Tues
2024-07-16 2024-07-16 ayer por la mañana | el martes pasado | 昨天 | 本周二
2024-07-15 2024-07-15 the day before yesterday | two days ago | anteayer | hace 2 días | 前天 | 两天前 | 星期一
2024-07-14 2024-07-14 3 days ago | 三天前 | 上周日 | 上个星期天 | el domingo de la semana pasada
2024-07-14 2024-07-15 a couple of days ago | hace un par de días | 两三天前
2024-07-18 2024-07-18 tomorrow | mañana | 明天
2024-07-19 2024-07-19 next Friday | this Friday | we will ship on Friday | el próximo viernes | 这周五
2024-07-09 2024-07-09 Tuesday last week | last week on Tuesday | 上周二
2024-07-10 2024-07-10 last Wednesday
2024-07-08 2024-07-14 last week | last week's decisions | la semana pasada
2024-07-08 2024-07-14 上周 | 上個禮拜 | the week of July 10
2024-07-01 2024-07-07 the week before last | la semana antepasada | 上上周
2024-07-15 2024-07-21 this week | esta semana | 这周 | 本周
2024-07-13 2024-07-14 last weekend | over the weekend | this past weekend | el fin de semana pasado | 上周末
2024-06-23 2024-06-29 three weeks ago | hace tres semanas | hace unas tres semanas | 三周前 | 3个星期以前
2024-07-03 2024-07-17 past two weeks | in the last 14 days | las últimas dos semanas
2024-07-03 2024-07-17 las dos últimas semanas | 过去两周 | 最近14天
2024-07-10 2024-07-17 in the last week | the past week | en la última semana | 最近一周
2024-07-28 2024-08-03 it is due in two weeks | two weeks from now | dentro de dos semanas | 两周后
2024-06-01 2024-06-30 last month | in June | last June | el mes pasado | en junio | 上个月 | 6月份
2024-08-01 2024-08-31 next month | I'll move in August | el mes que viene | 下个月
2024-03-01 2024-03-31 in March | what did we do in march? | en marzo | 三月 | in 2024-03
2023-03-01 2023-03-31 March last year | en marzo del año pasado | 去年三月 | 二〇二三年三月
2023-11-01 2023-11-30 in November | last Nov
2023-05-01 2023-05-31 May 2023 | in may, 2023 | mayo de 2023 | 2023年5月
2023-05-08 2023-05-08 on 8 May, 2023 | May 8th, 2023 | Monday, the eighth of May 2023
2023-05-08 2023-05-08 2023-05-08 | (2023/5/8) | 8-May-2023
2023-05-08 2023-05-08 at 2023-05-08T10:00:00Z | el 8 de mayo de 2023 | 2023年5月8日 | 在2023-05-08上线 | 去年五月八号
2023-12-25 2023-12-25 25/12/2023 | 12/25/2023 | Dec. 25 | 十二月二十五日
2024-02-29 2024-02-29 on February 29
2024-06-01 2024-06-07 the first week of June | la primera semana de junio | 六月的第一周
2023-10-25 2023-10-31 the last week of October 2023 | 去年十月最后一周
2024-06-08 2024-06-09 the second weekend of June
2024-06-28 2024-06-28 the last Friday of June | el último viernes de junio
2024-06-01 2024-06-10 early June | at the beginning of last month
2024-06-01 2024-06-10 a principios de junio | 六月初 | June 1-10
2024-06-11 2024-06-20 mid-June | a mediados de junio | 6月中旬 | del 11 al 20 de junio
2022-01-01 2022-12-31 in 2022 | two years ago | In 2022 Ana moved | en 2022 | 2022年 | 前年
2023-01-01 2023-12-31 last year | el año pasado | 去年
2023-06-01 2023-08-31 last summer | the summer of 2023 | el verano pasado | 去年夏天
2023-12-01 2024-02-29 last winter | in the winter
2024-04-01 2024-06-30 last quarter | in Q2 | Q2 2024 | el segundo trimestre de 2024 | 第二季度
2023-01-01 2023-06-30 the first half of 2023 | 去年上半年
2023-03-01 2023-05-31 from March to May 2023 | between March and May 2023
2023-03-01 2023-05-31 entre marzo y mayo de 2023 | 2023年3月到5月
2024-03-01 2024-07-17 since March | desde marzo | 三月以来
"""


def days(found):
    return [(str(period.start.date()), str((period.end - timedelta(seconds=1)).date())) for period in found]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [(text, line[:10], line[11:21]) for line in NAMED.strip().splitlines() for text in line[22:].split(" | ")],
)
def test_a_phrase_names_its_days(text, first, last):
    assert days(periods(text, NOW)) == [(first, last)]


@pytest.mark.parametrize(
    "text",
    """may I ask? | May I come in? | we march on | this may fail | option 2 may break | signing in may take long |
    when I last sat down | the sun is out | built in Spring Boot | a letter from April Jones | every Monday |
    version 2023.1.5 | v1.2.2024 | Python 3.11 | port 2022 | localhost:2020 | in 2000 ms | in 2000 steps |
    from 2048 |
    CVE-2023-1234 | backup-2023-05-08.tar | logs/2023/05/08 | last_week | date.today() | $2000 | 2023-13-45 |
    31 June 2023 |
    01/02/2024 | at the last minute | the next day | we did it in two weeks | 192.168.1.2020 | por la mañana |
    los lunes | 每周一 | 一周一次 | 三个月 | 马上周转 | 如今天气 | 2048年代 | """.replace("\n    ", " ").split(" | "),
)
def test_what_only_looks_like_a_time_names_none(text):
    assert periods(text, NOW) == []


def test_several_times_come_in_order_without_repeats():
    assert days(periods("Yesterday, or in 2022? Yesterday.", NOW)) == [
        ("2024-07-16",) * 2,
        ("2022-01-01", "2022-12-31"),
    ]


def test_last_week_on_a_sunday_is_the_calendar_week_before():
    assert days(periods("last week", NOW.replace(day=21))) == [("2024-07-08", "2024-07-14")]


@pytest.mark.parametrize("text", ["last night", "anoche", "昨晚"])
def test_last_night_runs_past_midnight(text):
    [night] = periods(text, NOW)
    assert (f"{night.start:%d %H}", f"{night.end:%d %H}") == ("16 18", "17 06")


@pytest.fixture
def machine_zone(monkeypatch):
    def move_to(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move_to
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize("naive", [True, False])
@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Pacific/Auckland", "2024-04-07", 25),
        ("Pacific/Auckland", "2024-09-29", 23),
        ("America/Havana", "2024-03-10", 23),
    ],
)
def test_days_follow_the_clock_changes_of_the_zone(machine_zone, zone, day, hours, naive):
    machine_zone(zone if naive else "UTC")
    now = datetime.fromisoformat(day).replace(minute=20, tzinfo=None if naive else ZoneInfo(zone)) + timedelta(days=1)
    yesterday, today = periods("yesterday or today", now)
    assert yesterday.end.timestamp() - yesterday.start.timestamp() == hours * 3600
    assert str(yesterday.start.date()) == day
    assert yesterday.end.timestamp() == today.start.timestamp() == now.timestamp() - 20 * 60


WORDS = """last next the of in ago since early first 0 31 999 2023 week hours years May Friday
hace de 上 周 月 十 两 三 前 年 初 以来 İ -"""


@given(
    st.lists(st.sampled_from(WORDS.split()), max_size=12),
    st.sampled_from([" ", ""]),
    st.datetimes(timezones=st.sampled_from([UTC, NOW.tzinfo, None])),
)
def test_any_words_at_any_time_give_real_periods(words, space, now):
    for period in periods(space.join(words), now):
        assert period.start.tzinfo is not None
        assert period.start.timestamp() < period.end.timestamp()


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2024-05-08", "2024-05-08", "2024-05-08"),
        ("2024-05", "2024-05-01", "2024-05-31"),
        ("2022", "2022-01-01", "2022-12-31"),
        (" march ", "2024-03-01", "2024-03-31"),
        ("la semana pasada", "2024-07-08", "2024-07-14"),
        ("3 weeks ago", "2024-06-26", "2024-06-26"),
        ("in 2 days", "2024-07-19", "2024-07-19"),
    ],
)
def test_an_argument_names_a_period(text, first, last):
    assert days([moment(text, NOW)]) == [(first, last)]


@pytest.mark.parametrize(
    "text", ["2024-07-17T13:30", "2024-07-17 11:30:00Z", "2024-07-17T20:30+09:00", "2 hours ago", "2h"]
)
def test_an_argument_names_an_instant(text):
    period = moment(text, NOW)
    assert (period.start, period.end - period.start) == (NOW - timedelta(hours=2), timedelta(microseconds=1))


@pytest.mark.parametrize(
    "text",
    ["", "soon", "2024-02-30", "2024-13", "not yesterday", "today or tomorrow", "0001-01-01T00:00+09:00", "9" * 5000],
)
def test_an_argument_that_is_no_time_is_refused(text):
    with pytest.raises(InvalidInputError, match="is not a time"):
        moment(text, NOW)


def test_an_ambiguous_date_is_refused():
    with pytest.raises(InvalidInputError, match="day or its month first"):
        moment("01/02/2024", NOW)


def test_durations():
    seconds = {"90s": 90, "15m": 900, "1h30m": 5400, "1.5H": 5400, "30d": 2_592_000, " 2 weeks ": 1_209_600}
    assert {text: duration(text).total_seconds() for text in seconds} == seconds


@pytest.mark.parametrize("text", ["", "15", "h", "-1h", "0s", "6M", "1 parsec", "9999999999y", "1h and more"])
def test_a_duration_that_is_unclear_or_out_of_range_is_refused(text):
    with pytest.raises(InvalidInputError, match="duration"):
        duration(text)
