import unittest

from cart import total
from money import dollars


class Shop(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total([6000, 1500]), 7500)

    def test_dollars(self):
        self.assertEqual(dollars(1950), "$19.50")
