#include "render/html_svg.h"

#include <fmt/format.h>

#include <algorithm>

namespace cudawhy {

std::string RunPath(PlaceRun run, int64_t columns, int64_t first_row) {
  std::string path;
  while (run.first <= run.last) {
    const int64_t length = std::min(run.last - run.first + 1, columns - run.first % columns);
    path += fmt::format("M{} {}h{}v1h-{}z", run.first % columns, first_row + run.first / columns,
                        length, length);
    run.first += length;
  }
  return path;
}

std::string CellsPath(const std::vector<int>& numbers, int columns, int64_t first_row) {
  std::string path;
  for (size_t i = 0; i < numbers.size();) {
    PlaceRun run{numbers[i], numbers[i]};
    while (++i < numbers.size() && numbers[i] == run.last + 1) ++run.last;
    path += RunPath(run, columns, first_row);
  }
  return path;
}

std::string GridPath(int64_t columns, int64_t rows, int64_t column_step) {
  std::string path;
  for (int64_t x = column_step; x < columns; x += column_step)
    path += fmt::format("M{} 0v{}", x, rows);
  for (int64_t y = 1; y < rows; ++y) path += fmt::format("M0 {}h{}", y, columns);
  return path;
}

}  // namespace cudawhy
