"""locale: the C library's message catalogues."""

import locale
import unittest

from support import scratch


class CatalogueTest(unittest.TestCase):
    def test_a_domain_keeps_its_settings(self):
        folder = scratch(self)
        self.assertEqual(locale.bindtextdomain("sample", folder), str(folder))
        self.assertEqual(locale.bindtextdomain("sample", None), str(folder))
        self.assertEqual(locale.bind_textdomain_codeset("sample", "UTF-8"), "UTF-8")
        self.assertIsNone(locale.bind_textdomain_codeset("other", None))
        self.assertEqual(locale.dgettext("sample", "not translated"), "not translated")
        self.assertEqual(locale.textdomain(None), "messages")
        self.assertRaises(ValueError, locale.bindtextdomain, "", folder)
