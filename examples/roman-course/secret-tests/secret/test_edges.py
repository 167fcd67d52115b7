import unittest

from roman import to_roman


class Edges(unittest.TestCase):
    def test_largest(self):
        self.assertEqual(to_roman(3999), "MMMCMXCIX")

    def test_out_of_range(self):
        for number in (0, 4000):
            self.assertRaises(ValueError, to_roman, number)
