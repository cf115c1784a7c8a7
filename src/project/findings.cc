// Of the lines that can launch the failed kernel, or that were recorded to, the one that failed is,
// in this order:
//
//   1. the first that is given a value out of range, since the job died at its first bad launch;
//   2. the first that its model suspects, as a loss that is given raw scores;
//   3. the traceback's own last line, if that can launch it;
//   4. the last before the traceback's, passing over those whose values are all in range.

#include "project/findings.h"

#include <algorithm>

#include "base/text.h"

namespace cudawhy {
namespace {

using walk::Datum;
using walk::LaunchSite;
using walk::OriginKind;
using walk::Spot;
using walk::World;

// A bound that was counted from a part of the data may be too small, so nothing follows from it.
Assumption DoubtOf(const LaunchSite& site, const World& world) {
  Assumption doubt = std::max(site.doubt, world.doubt);
  if (world.data_cut && site.bad && site.bad->from.made)
    doubt = std::max(doubt, Assumption::kSample);
  const bool counted = site.limit.from.made && (site.limit.from.made == site.limit.from.spot ||
                                                world.FromSample(site.limit));
  return world.data_cut && counted ? Assumption::kGuess : doubt;
}

bool Violated(const LaunchSite& site, const World& world) {
  return site.bad && DoubtOf(site, world) < Assumption::kGuess;
}

std::string SampleName(const Place& place) {
  return place.file + (place.line > 0 ? ":" + std::to_string(place.line) : "");
}

std::string_view KindOfOrigin(const Datum& datum, const World& world) {
  constexpr auto kKinds =
      Names("code", "setting", "rows", "entries", "files", "setting", "setting");
  if (!datum.from.spot) return "library";
  return datum.from.made == datum.from.spot
             ? "count"
             : kKinds.at(static_cast<size_t>(world.OriginOf(datum.from.spot).kind));
}

class FactWriter {
 public:
  FactWriter(const World& world, Citer& citer, std::vector<Fact>& facts)
      : world_(world), citer_(citer), facts_(facts) {}

  void Text(const std::string& name, std::string_view text) {
    if (!text.empty()) facts_.push_back({name, Value(citer_.Safe(text)), Finder::kProject, {}});
  }

  void Number(const std::string& name, double number) { Text(name, NumberText(number)); }

  void Line(const std::string& name, Spot spot) {
    if (spot) facts_.push_back({name, Value(0), Finder::kProject, citer_.Cite(spot)});
  }

  // The value with its place, and the lines that read it and that last changed it.
  void Traced(const std::string& name, const Datum& datum) {
    const walk::Origin& origin = world_.OriginOf(datum.from.spot);
    Fact fact = citer_.FactOf(name, datum);
    facts_.push_back(fact);
    Line(name + ".made",
         datum.from.made ? datum.from.made : (origin.HoldsSamples() ? Spot() : datum.from.spot));
    const auto taken = world_.taken.find(datum.from.spot.file);
    Line(name + ".read", taken != world_.taken.end() ? taken->second : origin.loaded);
    fact.name += ".set";
    if (!origin.HoldsSamples() && datum.from.spot) facts_.push_back(std::move(fact));
    if (origin.HoldsSamples()) Text(name + ".place", SampleName(citer_.PlaceOf(datum.from.spot)));
    if (origin.field != nullptr) Text(name + ".field", *origin.field);
  }

  void Tallied(const walk::Tally& tally) {
    for (const auto& [prefix, values] :
         {std::pair{"op.", &tally.values}, {"op.bad_", &tally.bad}}) {
      Number(std::string(prefix) + "distinct", static_cast<double>(values->size()));
      if (values->empty()) continue;
      Number(std::string(prefix) + "lowest", *values->begin());
      Number(std::string(prefix) + "highest", *values->rbegin());
    }
    Number("op.valid_beside_bad", static_cast<double>(tally.valid_beside_bad.size()));
    Number("op.samples", static_cast<double>(tally.samples.size()));
    Number("op.bad_samples", static_cast<double>(tally.bad_samples.size()));
  }

 private:
  const World& world_;
  Citer& citer_;
  std::vector<Fact>& facts_;
};

// What a clue's `launch` is matched against.
std::string Description(const LaunchSite& site, const World& world, bool violated, Citer& citer) {
  const auto origin = [&](const Datum& datum) {
    const walk::Origin& from = world.OriginOf(datum.from.spot);
    std::string text(KindOfOrigin(datum, world));
    if (from.kind != OriginKind::kCode)
      text += ":" + *from.path + (from.field != nullptr ? ":" + *from.field : "");
    return text;
  };
  std::string text = "op=" + site.op + " role=" + site.role +
                     " state=" + (violated ? "bad" : (site.cleared ? "good" : "unknown")) +
                     " kind=" + std::string(world.TagName(site.tag)) + " after=";
  for (const walk::Taint& taint : site.taints) text += *taint.name + ",";
  for (const char* part : {"index", "table", "callee"})
    text += " " + std::string(part) + "=" + site.code.at(part);
  return text + " value=" + (site.bad ? origin(*site.bad) : "") + " limit=" + origin(site.limit) +
         " sized=" + citer.Cite(site.limit.from.spot).text;
}

std::optional<ReportedSample> SampleFor(const Datum& datum, const World& world,
                                        const walk::Launches& launches, const Citer& citer) {
  const std::optional<walk::SampleId> id = SampleOf(world, datum);
  if (!id) return std::nullopt;
  ReportedSample sample{.name = SampleName(citer.PlaceOf(datum.from.spot))};
  sample.index = launches.IndexOf(*id);
  return sample;
}

void AddFacts(const LaunchSite& site, const World& world, const walk::Launches& launches,
              Citer& citer, ProjectAnswer& answer) {
  const bool violated = Violated(site, world);
  FactWriter write(world, citer, answer.facts);
  answer.facts.push_back({"op", Value(Description(site, world, violated, citer)), Finder::kProject,
                          citer.Cite(site.spot)});
  answer.assumption = violated ? DoubtOf(site, world) : Assumption::kNone;
  write.Number("op.rivals", static_cast<double>(answer.rival_launches));
  write.Number("op.assumed", answer.assumption != Assumption::kNone ? 1 : 0);
  for (const auto& [part, code] : site.code) write.Text("op." + part + "_code", code);
  const Spot built = site.callee.Is(walk::Type::kInstance) ? site.callee.from.spot : Spot();
  write.Line("op.built", built);
  Datum limit = site.limit;
  // Changing a number that gives the value too would move both, so the bound is placed at its use.
  const bool cuts =
      world.TagName(site.tag) == "position" && world.slice_ends.contains(limit.from.spot);
  if (violated && limit.from.spot && !world.FromSample(limit) &&
      (cuts || limit.from.spot == site.bad->from.spot))
    limit.from = {built ? built : site.spot};
  if (limit.IsNumber() && limit.doubt < Assumption::kGuess) write.Traced("op.limit", limit);
  for (const auto& [name, datum] : site.details) {
    if (datum.Known() && datum.doubt < Assumption::kGuess) write.Traced("op." + name, datum);
  }
  for (const auto& [name, datum] : launches.settings) {
    if (datum.Known() && datum.doubt < Assumption::kGuess) write.Traced("setting." + name, datum);
  }
  for (const walk::Taint& taint : site.taints) {
    write.Traced("after." + *taint.name, taint.by);
    if (!violated && !answer.sample) answer.sample = SampleFor(taint.by, world, launches, citer);
  }
  if (violated || site.cleared) write.Tallied(site.tally);
  if (!violated) return;
  write.Traced("op.bad", *site.bad);
  answer.sample = SampleFor(site.sample, world, launches, citer);
  if (!answer.sample) return;
  write.Traced("op.sample", site.sample);
  write.Text("op.unit", KindOfOrigin(site.sample, world));
}

// Whether the job was seen to launch there, with that bound.
bool WasRecorded(const LaunchSite& site, const ProjectQuestion& question, const Citer& citer) {
  const bool limit_known = site.limit.IsWhole() && site.limit.doubt < Assumption::kGuess;
  return std::ranges::any_of(question.recorded, [&](const RecordedLine& it) {
    return IsSameLine(it.place, citer.PlaceOf(site.spot)) &&
           (!limit_known || !it.bound || static_cast<double>(*it.bound) == site.limit.Number());
  });
}

}  // namespace

Finding AddFindings(const World& world, const walk::Launches& launches, const walk::Trail& trail,
                    const ProjectQuestion& question, Citer& citer, ProjectAnswer& answer) {
  const Spot last =
      trail.stops.empty() ? Spot() : Spot{trail.stops.back().code.file, trail.stops.back().line};
  std::vector<const LaunchSite*> sites;
  for (const LaunchSite& site : launches.Sites()) {
    const bool possible = question.recorded.empty()
                              ? !question.trusted || site.spot == last
                              : site.spot && WasRecorded(site, question, citer);
    if (site.spot && possible) sites.push_back(&site);
  }
  const auto rank = [&](const LaunchSite* it) {
    const bool violated = Violated(*it, world);
    const bool blamed = violated || (it->suspect && question.kernel_named);
    const int64_t time =
        blamed ? it->first_time : -(trail.reached ? it->time_before_arrival : it->last_time);
    return std::tuple(!violated, !blamed, violated ? DoubtOf(*it, world) : Assumption::kNone,
                      !blamed && it->cleared,
                      !blamed && !(question.ends_at_launch && it->spot == last), it->guessed, time);
  };
  std::ranges::stable_sort(sites, {}, rank);
  std::set<Spot> rivals;
  for (const LaunchSite* site : sites) {
    if (site->spot != sites[0]->spot && (!site->cleared || sites[0]->cleared) &&
        (!site->guessed || sites[0]->guessed))
      rivals.insert(site->spot);
  }
  const bool violated = !sites.empty() && Violated(*sites[0], world);
  // Where the log names no kernel, any line of a hundred may have launched it.
  const bool found = !sites.empty() && (violated || question.kernel_named || question.trusted ||
                                        !question.recorded.empty());
  const Spot spot =
      found ? sites[0]->spot : (question.ends_at_launch && question.kernel_named ? last : Spot());
  if (!spot) return Finding::kNothing;
  const Evidence line = citer.Cite(spot);
  answer.rival_launches = violated ? 0 : std::ssize(rivals);
  const bool sure =
      question.trusted || (found && !sites[0]->guessed &&
                           (violated || (rivals.empty() && trail.reached && !sites[0]->cleared)));
  answer.launch = Launch{.place = line.place,
                         .code = line.text,
                         .sure = sure,
                         .in_traceback = spot == last,
                         .source = citer.Around(spot)};
  if (found) {
    // Where one line serves several tables and none is seen to be passed, any may be the one.
    LaunchSite site = *sites[0];
    const auto other_table = [&](const LaunchSite* it) {
      return it != sites[0] && it->spot == site.spot && it->op == site.op &&
             it->role == site.role && !it->cleared;
    };
    if (!violated && std::ranges::any_of(sites, other_table)) site.limit = Datum();
    AddFacts(site, world, launches, citer, answer);
  }
  if (violated || (found && sites[0]->suspect)) return Finding::kFault;
  return found && !sites[0]->guessed ? Finding::kLaunch : Finding::kNothing;
}

}  // namespace cudawhy
