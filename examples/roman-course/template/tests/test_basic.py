import unittest

from roman import to_roman


class Basic(unittest.TestCase):
    def test_three(self):
        self.assertEqual(to_roman(3), "III")

    def test_four(self):
        self.assertEqual(to_roman(4), "IV")

    def test_year(self):
        self.assertEqual(to_roman(2026), "MMXXVI")
