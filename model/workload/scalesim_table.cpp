#include "lpmac/workload/scalesim_table.hpp"

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <cctype>
#include <map>

#include "lpmac/support/error.hpp"
#include "lpmac/support/lines.hpp"

namespace lpmac {
namespace {

using Cells = std::vector<std::string>;

const Cells gemm_columns = {"M", "N", "K"};
const Cells convolution_columns = {"input height", "input width", "filter height", "filter width",
                                   "channels",     "filters",     "stride"};

bool is_numeric(const std::string& cell) {
  return cell.find_first_of("0123456789") != std::string::npos &&
         cell.find_first_not_of("0123456789+-., ") == std::string::npos;
}

std::ptrdiff_t numeric_cells(const Cells& cells) {
  return std::count_if(cells.begin(), cells.end(), is_numeric);
}

// Three or more suggest a layer's sizes.
int digit_runs(const std::string& text) {
  int runs = 0;
  for (std::size_t at = 0; (at = text.find_first_of("0123456789", at)) != std::string::npos;
       ++runs) {
    at = text.find_first_not_of("0123456789", at);
  }
  return runs;
}

// Without the empty cells at the end.
Cells split_cells(const std::string& line, char separator) {
  const boost::escaped_list_separator<char> rule("", std::string(1, separator), "\"");
  Cells cells;
  for (const std::string& token : boost::tokenizer(line, rule)) {
    if (separator != ' ' || !token.empty()) cells.emplace_back(trim(token));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// The row that begins at lines[next], or nothing for a blank row or a comment. A spreadsheet quotes
// a cell that has line breaks. An odd quote within a cell is only text, and must not hide the rest.
std::string take_row(const std::vector<std::string>& lines, std::size_t& next) {
  constexpr std::size_t most_breaks = 8;
  std::string row = lines[next++];
  const std::size_t start = row.find_first_not_of(" \t,;\"");
  if (start == std::string::npos || row[start] == '#') return {};
  const auto open = [&] { return std::count(row.begin(), row.end(), '"') % 2 != 0; };
  if (!open()) return row;
  const std::size_t quote = row.rfind('"');
  if (quote != 0 && row.find_first_of(",;\t", quote - 1) != quote - 1) return row.erase(quote, 1);
  for (std::size_t breaks = 0; open(); ++breaks) {
    if (next == lines.size() || breaks == most_breaks || digit_runs(row.substr(quote)) >= 3) {
      throw InputError("a quote is not closed");
    }
    row += ' ' + lines[next++];
  }
  return row;
}

// Splits at the separator that gives the most cells, since real tables even mix them.
Cells row_cells(const std::string& line) {
  Cells best;
  for (const char separator : {',', ';', '\t', '|'}) {
    Cells cells = split_cells(line, separator);
    if (cells.size() > best.size()) best = std::move(cells);
  }
  const Cells words = best.size() == 1 ? split_cells(best.front(), ' ') : Cells();
  return numeric_cells(words) >= 3 ? words : best;
}

// The first column whose heading begins with one of `starts`, or the number of columns.
std::size_t column_starting(const Cells& header, const Cells& starts) {
  const auto matches = [&](const std::string& cell) {
    return std::any_of(starts.begin(), starts.end(),
                       [&](const std::string& start) { return cell.starts_with(start); });
  };
  return std::find_if(header.begin(), header.end(), matches) - header.begin();
}

// What the columns of a table mean.
struct Columns {
  Cells header;                    // in lower case; empty if the table has none
  std::vector<std::size_t> sizes;  // where M, N and K, or a convolution's seven sizes, are
  std::size_t name = 0;

  [[nodiscard]] bool is_gemm() const { return sizes.size() == gemm_columns.size(); }
  [[nodiscard]] const Cells& meanings() const {
    return is_gemm() ? gemm_columns : convolution_columns;
  }
};

// By position: the name, then the sizes. Many headers misname a convolution's columns.
Columns columns_by_position(Cells header, std::size_t first, std::size_t count) {
  Columns columns{std::move(header), {}, first};
  const Cells& meanings = count > convolution_columns.size() ? convolution_columns : gemm_columns;
  for (std::size_t i = 0; i < meanings.size(); ++i) columns.sizes.push_back(first + 1 + i);
  return columns;
}

// Nothing for a row that is only a title.
std::optional<Columns> header_columns(Cells cells) {
  for (std::string& cell : cells) cell = lower(cell);
  Columns named{cells, {}};
  for (const std::string& name : gemm_columns) {
    const auto found = std::find(cells.begin(), cells.end(), lower(name));
    if (found != cells.end()) named.sizes.push_back(found - cells.begin());
  }
  std::size_t first = 0;
  while (first + 1 < cells.size() && cells[first].empty() &&
         (cells[first + 1].empty() || cells[first + 1].starts_with("layer"))) {
    ++first;
  }
  const bool convolution = column_starting(cells, {"ifmap", "stride"}) < cells.size();
  if (named.is_gemm() && !convolution) {
    named.name = column_starting(cells, {"layer", "name"});
    if (named.name == cells.size()) named.name = first;
    while (std::count(named.sizes.begin(), named.sizes.end(), named.name) != 0) ++named.name;
    return named;
  }
  if (cells.size() - first <= gemm_columns.size()) return std::nullopt;
  return columns_by_position(cells, first, convolution ? SIZE_MAX : cells.size() - first);
}

std::size_t parse_size(std::string_view cell) {
  if (!cell.starts_with('#')) cell = trim(cell.substr(0, cell.find('#')));
  // Spreadsheets write 224 as 224.0, but 224.000 may mean 224000.
  for (const std::string_view zeros : {".0", ".00"}) {
    if (cell.ends_with(zeros)) cell.remove_suffix(zeros.size());
  }
  return static_cast<std::size_t>(parse_integer(cell, 1, INT32_MAX));
}

// SCALE-Sim's rule: no padding, and a last, partial window counts.
std::size_t output_length(std::size_t input, std::size_t filter, std::size_t stride) {
  if (input + stride <= filter) {
    throw InputError("the filter ({}) is larger than the input ({})", filter, input);
  }
  return ceil_div(input + stride - filter, stride);
}

Layer lower_convolution(const std::string& name, const std::vector<std::size_t>& sizes) {
  const std::size_t channels = sizes[4];
  const std::size_t stride = sizes[6];
  Layer layer{name,
              output_length(sizes[0], sizes[2], stride) * output_length(sizes[1], sizes[3], stride),
              sizes[5], sizes[2] * sizes[3]};
  validate(layer);
  (name.find("DP") != std::string::npos ? layer.batch : layer.k) *= channels;
  return layer;
}

class TableReader {
 public:
  explicit TableReader(std::string source) : source_(std::move(source)) {}

  void read_row(const Cells& cells, std::size_t line) {
    const bool has_sizes = numeric_cells(cells) >= 2;
    if (work_.layers.empty() && !has_sizes) {
      // Titles may come before the header and after it.
      if (auto header = header_columns(cells); header && (!columns_ || names_sizes(*header))) {
        columns_ = std::move(header);
        return;
      }
      if (!columns_) return;
    }
    if (!columns_) columns_ = columns_by_position({}, 0, numeric_cells(cells) + 1);
    if (cells.size() <= columns_->name + 1 && columns_->name < columns_->sizes.front()) {
      if (digit_runs(cells.back()) >= 3)
        notes_["a row of one cell is skipped as a title"].push_back(line);
      return;
    }
    if (!has_sizes && repeats_header(cells)) return;
    if (!work_.layers.empty() && lower(name_in(cells)) == "total") {
      notes_["a row named Total is no layer and is skipped"].push_back(line);
      return;
    }
    if (work_.layers.empty() && has_misplaced_heading()) {
      notes_["the headings are out of order, but a convolution's columns go by position: name, " +
             join(convolution_columns, ", ")]
          .push_back(line);
    }
    if (work_.layers.size() == max_layers) {
      throw InputError("the table is past the limit of {} layers", max_layers);
    }
    work_.layers.push_back(read_layer(cells));
    note_other_columns(cells, line);
  }

  Workload finish() {
    if (work_.layers.empty()) {
      throw InputError("{}: no layers; a table has rows of name, M, N, K, or of name, {}", source_,
                       join(convolution_columns, ", "));
    }
    for (const auto& note : notes_) {
      const std::size_t more = note.second.size() - 1;
      work_.warnings.push_back(fmt::format("{}:{}: {}{}", source_, note.second.front(), note.first,
                                           more == 0 ? "" : fmt::format(" (and {} more)", more)));
    }
    return std::move(work_);
  }

 private:
  // A row of symbolic sizes must not pass for a second header.
  [[nodiscard]] bool names_sizes(const Columns& header) const {
    const auto known = [](const Columns& columns) {
      return std::any_of(columns.header.begin(), columns.header.end(), [](const std::string& cell) {
        return cell == "m" || cell.starts_with("ifmap");
      });
    };
    return known(header) && !known(*columns_);
  }

  [[nodiscard]] bool has_misplaced_heading() const {
    const auto misplaced = [&](const std::string& start, std::size_t size) {
      const std::size_t column = column_starting(columns_->header, {start});
      return column < columns_->header.size() && column != columns_->sizes[size];
    };
    return !columns_->is_gemm() && (misplaced("channel", 4) || misplaced("stride", 6));
  }

  [[nodiscard]] std::string name_in(const Cells& cells) const {
    return columns_->name < cells.size() ? cells[columns_->name] : "";
  }

  [[nodiscard]] bool repeats_header(const Cells& cells) const {
    return lower(join(cells, ",")) == join(columns_->header, ",");
  }

  [[nodiscard]] Layer read_layer(const Cells& cells) const {
    std::vector<std::size_t> sizes;
    for (const std::size_t column : columns_->sizes) {
      const std::string& meaning = columns_->meanings()[sizes.size()];
      if (column >= cells.size() || cells[column].empty()) {
        throw InputError("the {} column is empty; a row has name, {}", meaning,
                         join(columns_->meanings(), ", "));
      }
      sizes.push_back(at_place(meaning, [&] { return parse_size(cells[column]); }));
    }
    std::string name = name_in(cells);
    if (name.empty()) name = fmt::format("layer{}", work_.layers.size() + 1);
    Layer layer = columns_->is_gemm() ? Layer{name, sizes[0], sizes[1], sizes[2]}
                                      : lower_convolution(name, sizes);
    validate(layer);
    return layer;
  }

  void note_other_columns(const Cells& cells, std::size_t line) {
    const std::size_t last = *std::max_element(columns_->sizes.begin(), columns_->sizes.end());
    for (std::size_t i = last + 1; i < cells.size(); ++i) {
      const std::string heading = i < columns_->header.size() ? columns_->header[i] : "";
      const std::vector<std::string> ratio = split(cells[i], ':');
      if (cells[i].starts_with('#')) return;
      if (cells[i].empty()) continue;
      if (heading.find("spars") != std::string::npos || numeric_cells(ratio) == 2) {
        notes_["sparsity is not modelled, so the layer ran dense"].push_back(line);
      } else if (heading.starts_with("batch") && cells[i] != "1") {
        notes_["the batch column is ignored, as in SCALE-Sim: the layer ran once"].push_back(line);
      } else if (heading.empty() && is_numeric(cells[i])) {
        notes_["a number in a column without a heading is ignored"].push_back(line);
        return;
      }
    }
  }

  std::string source_;
  std::optional<Columns> columns_;
  Workload work_;
  std::map<std::string, std::vector<std::size_t>> notes_;  // each with the lines that it is about
};

}  // namespace

Workload parse_scalesim_table(std::string_view text, const std::string& source) {
  TableReader reader(source);
  const std::vector<std::string> lines = at_place(source, [&] { return text_lines(text); });
  for (std::size_t next = 0; next < lines.size();) {
    const std::size_t number = next + 1;
    at_place(fmt::format("{}:{}", source, number), [&] {
      const Cells cells = row_cells(take_row(lines, next));
      if (!cells.empty()) reader.read_row(cells, number);
    });
  }
  return reader.finish();
}

}  // namespace lpmac
