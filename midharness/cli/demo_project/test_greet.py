import unittest

from greet import greet


class GreetTest(unittest.TestCase):
    def test_greeting(self):
        self.assertEqual(greet("world"), "Hello, world!")
