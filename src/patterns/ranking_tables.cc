#include "patterns/ranking_tables.h"

namespace cudawhy {
namespace {

Advice ReadAdviceTexts(TableReader& table) {
  return {table.Text("title"), table.Text("check"), table.List("fixes"), table.List("edit"),
          table.Text("becomes")};
}

Quantity ReadQuantity(TableReader& table, std::string_view key) {
  Quantity quantity;
  table.Tables(key, [&](TableReader& it) { quantity = {it.Required("is"), it.Required("what")}; });
  return quantity;
}

void ReadConditions(TableReader& table, Clue& clue) {
  clue.faults = table.List("faults");
  clue.line = table.Line();
  clue.keep = table.OneOf("keep", Keep::kFirst);
  clue.within = table.Value<int64_t>("within", "a whole number");
  clue.assertion = table.Expression("assertion");
  clue.error = table.Expression("error");
  clue.file = table.Expression("file");
  clue.function = table.Expression("function");
  clue.code = table.Expression("code");
  clue.at = table.OneOf("at", FramePlace::kAny);
  clue.launch = table.Expression("launch");
  table.Entries("where", [&](const std::string& fact, TableReader& where) {
    clue.where[fact] = where.Expression(fact);
  });
  clue.spread = table.OneOf("spread", Spread::kOne);
  clue.require = table.List("require");
  clue.needs = table.List("needs");
  clue.unless = table.List("unless");
}

void ReadEffects(TableReader& table, Clue& clue) {
  clue.feature = table.Text("feature");
  clue.weak = table.Flag("weak");
  clue.weak_with = table.List("weak_with");
  for (const std::string_view grade : NamesOf(Grade())) {
    for (const std::string& cause : table.List(grade)) clue.grades[cause] = grade;
  }
  clue.group = table.Text("group");
  clue.weights = table.Numbers("weights");
  if (!clue.feature.empty() && !(clue.weights.empty() && clue.grades.empty())) {
    table.Fail("feature", "has weights of its own, so the clue cannot name causes too");
  }
  table.Entries("facts", [&](const std::string& name, TableReader& facts) {
    clue.facts[name] = facts.Value<int64_t>(name, "a whole number");
  });
  clue.cite = table.List("cite");
  clue.proof = table.Flag("proof");
  clue.detail = table.Flag("detail");
  clue.names_sample = table.Flag("sample");
  clue.nan_origin = table.List("nan_origin");
  clue.check = table.Text("check");
  clue.bound = ReadQuantity(table, "bound");
  clue.value = ReadQuantity(table, "value");
  table.Entries("advice", [&](const std::string& cause, TableReader& by_cause) {
    by_cause.Tables(cause, [&](TableReader& it) { clue.advice[cause] = ReadAdviceTexts(it); });
  });
}

Clue ReadClue(TableReader& table) {
  auto clue = table.Common<Clue>();
  clue.why = table.Text("why");
  clue.sources = table.List("sources");
  ReadConditions(table, clue);
  ReadEffects(table, clue);
  return clue;
}

AdviceRule ReadAdvice(TableReader& table) {
  auto rule = table.Common<AdviceRule>();
  rule.cause = table.Required("cause");
  rule.needs = table.List("needs");
  if (rule.needs.empty()) table.Fail("needs", "is missing");
  rule.unless = table.List("unless");
  rule.advice = ReadAdviceTexts(table);
  rule.sources = table.List("sources");
  return rule;
}

Kernel ReadKernel(TableReader& table) {
  constexpr int64_t kLargestBlock = 1024;  // CUDA's limit.
  auto kernel = table.Common<Kernel>();
  kernel.assertion = table.Expression("assertion");
  if (kernel.assertion.Empty()) table.Fail("assertion", "is missing");
  kernel.threads = table.Value<int64_t>("threads", "a whole number");
  if (kernel.threads < 0 || kernel.threads > kLargestBlock)
    table.Fail("threads", "must be from 0 to 1024");
  kernel.whole_rows = table.Flag("whole_rows");
  kernel.position = table.Text("position");
  kernel.sources = table.List("sources");
  return kernel;
}

WeightRow ReadRow(TableReader& table, std::string_view numbers) {
  auto row = table.Common<WeightRow>(/*other_signs=*/"=");
  row.meaning = table.Text("meaning");
  row.weights = table.Numbers(numbers);
  return row;
}

}  // namespace

void ReadRankingTables(TableReader& file, PatternSet& patterns) {
  file.Tables("clue", [&](TableReader& it) { patterns.clues.push_back(ReadClue(it)); });
  file.Tables("advice", [&](TableReader& it) { patterns.advice.push_back(ReadAdvice(it)); });
  file.Tables("kernel", [&](TableReader& it) { patterns.kernels.push_back(ReadKernel(it)); });
  file.Tables("feature", [&](TableReader& it) {
    patterns.features.emplace_back(ReadRow(it, "weights")).faults = it.List("faults");
    if (!IsFeatureName(patterns.features.back().id)) it.Fail("id", "must be like \"domain=text\"");
  });
  file.Tables("base_rate",
              [&](TableReader& it) { patterns.base_rates.push_back(ReadRow(it, "priors")); });
  for (const auto& [grade, ratio] : file.Numbers("grades")) {
    if (std::ranges::count(NamesOf(Grade()), grade) == 0)
      file.Fail("grades", "has the unknown grade \"" + grade + "\"");
    patterns.grades[grade] = ratio;
  }
  file.Tables("retired_clue", [&](TableReader& it) {
    ReadConditions(it, patterns.retired.emplace_back(it.Common<Clue>()));
  });
}

}  // namespace cudawhy
