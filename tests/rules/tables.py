"""Cases as lines of text, which read better than tuples when there are many."""


def rows(table):
    return [[cell.strip() for cell in line.split("=>")] for line in table.strip().splitlines()]
