import io
import pickle
import unittest
import zoneinfo
from datetime import UTC, date, datetime, time, timedelta, timezone

from support import krait_only, run_source

NEW_YORK = "EST5EDT,M3.2.0,M11.1.0"


class Calendar(unittest.TestCase):
    def test_days_follow_each_other(self):
        day = date(1899, 12, 25)
        for _ in range(800):
            following = date.fromordinal(day.toordinal() + 1)
            self.assertEqual((following - day, following.weekday()), (timedelta(1), (day.weekday() + 1) % 7))
            self.assertEqual(date.fromisocalendar(*day.isocalendar()), day)
            day = following
        self.assertEqual((day, date.max.toordinal()), (date(1902, 3, 5), 3652059))

    def test_bad_fields(self):
        for fields in ((1900, 2, 29), (0, 1, 1), (1, 13, 1), (1, 1, 1, 24)):
            self.assertRaises(ValueError, datetime, *fields)
        self.assertRaises(OverflowError, lambda: datetime.max + timedelta.resolution)

    def test_timedelta_rounds_to_even(self):
        self.assertEqual([timedelta(microseconds=n / 2).microseconds for n in (1, 3, 5)], [0, 2, 2])
        self.assertEqual(
            (timedelta(microseconds=5) / 2, timedelta(10**20, hours=-24 * 10**20)), (timedelta(0, 0, 2), timedelta())
        )

    def test_text_and_pickles_round_trip(self):
        zone = timezone(-timedelta(hours=3, seconds=1))
        for value in (date(5, 1, 2), time(1, 2, 3, 4, zone, fold=1), datetime(2024, 2, 29, 23, 59, tzinfo=UTC)):
            self.assertEqual(type(value).fromisoformat(value.isoformat()), value)
            self.assertEqual(repr(pickle.loads(pickle.dumps(value))), repr(value))
        self.assertEqual(f"{datetime(5, 1, 2, tzinfo=zone):%F %f %:z %%z}", "0005-01-02 000000 -03:00:01 %z")

    def test_a_space_before_the_offset(self):
        for clock, microsecond in (("10:00:00", 0), ("10:00:00.123456", 123456), ("10:00:00.1234567", 123456)):
            self.assertEqual(
                datetime.fromisoformat(f"2020-01-02 {clock} +01:00"), datetime(2020, 1, 2, 9, 0, 0, microsecond, UTC)
            )
        self.assertRaises(ValueError, time.fromisoformat, "10:00:00.000 +01:00")

    def test_one_instant_in_two_zones(self):
        here = datetime(2020, 1, 1, tzinfo=UTC)
        there = here.astimezone(timezone(timedelta(hours=-5)))
        self.assertEqual((there.day, there, hash(there), there.timestamp()), (31, here, hash(here), 1577836800))


class Zones(unittest.TestCase):
    def test_local_time_in_a_fold_and_a_gap(self):
        source = """
            from datetime import datetime
            late = datetime(2021, 11, 7, 1, 30, fold=1)
            print(late.timestamp() - late.replace(fold=0).timestamp(), datetime.fromtimestamp(late.timestamp()).fold)
            print(datetime(2021, 3, 14, 2, 30).astimezone())
        """
        self.assertEqual(run_source(source, env={"TZ": NEW_YORK}).stdout, "3600.0 1\n2021-03-14 03:30:00-04:00\n")

    @krait_only
    def test_a_finalizer_may_question_a_zone_that_failed_to_load(self):
        complaints = []

        class Zone(zoneinfo.ZoneInfo):
            def __del__(self):
                for method in (self.utcoffset, self.fromutc):
                    try:
                        method(datetime(2020, 1, 1, tzinfo=self))
                    except ValueError as error:
                        complaints.append(str(error))

        self.assertRaises(ValueError, Zone.from_file, io.BytesIO(b"damaged"))
        self.assertEqual(complaints, ["the zone has not been loaded"] * 2)

    def test_table_and_rule_agree(self):
        try:
            zone = zoneinfo.ZoneInfo("America/New_York")
        except zoneinfo.ZoneInfoNotFoundError:
            self.skipTest("needs the time zone database")
        for year in (2021, 2100):
            moments = [datetime(year, 11, 7, hour, 30, tzinfo=UTC).astimezone(zone) for hour in (5, 6)]
            self.assertEqual([(m.hour, m.fold, m.tzname()) for m in moments], [(1, 0, "EDT"), (1, 1, "EST")])
        self.assertIs(pickle.loads(pickle.dumps(zone)), zone)
