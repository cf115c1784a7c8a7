#pragma once

// Paths for pictures that are grids of cells. The pictures use classes and SVG attributes only,
// since the served pages forbid inline styles.

#include <cstdint>
#include <string>
#include <vector>

#include "diagnose/report.h"

namespace cudawhy {

// Fills the cells of `run`, `columns` to a row from `first_row` on.
std::string RunPath(PlaceRun run, int64_t columns, int64_t first_row = 0);

// The same for ascending numbers.
std::string CellsPath(const std::vector<int>& numbers, int columns, int64_t first_row = 0);

// The lines between all rows, and after every `column_step` columns.
std::string GridPath(int64_t columns, int64_t rows, int64_t column_step);

}  // namespace cudawhy
