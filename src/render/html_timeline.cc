#include "base/number_set.h"
#include "base/text.h"
#include "render/html_parts.h"

namespace cudawhy {
namespace {

std::string_view RoleName(StoryRole role) {
  if (role == StoryRole::kFirstFault) return "First fault";
  if (role == StoryRole::kEcho) return "Consequence";
  return role == StoryRole::kEnding ? "Ending" : "Separate error";
}

}  // namespace

Html TimelineHtml(const Report& report) {
  if (report.story.empty()) return {};
  Html items;
  for (const StoryEvent& event : report.story) {
    if (event.routine) continue;
    Html details;
    if (!event.time.empty()) details += Markup("<span>{}</span>", event.time);
    if (!event.ranks.empty())
      details += Markup("<span>{}</span>", NumberedList("rank", event.ranks));
    if (event.count > 1) details += Markup("<span>{}</span>", Counted(event.count, "time"));
    items += Markup(R"(<li class="{}"><p class="event"><b>{}</b>{}</p><p>{}</p>{}</li>)",
                    NameOf(event.role), RoleName(event.role), details, Capitalized(event.summary),
                    QuoteHtml(report, event.evidence));
  }
  return SectionHtml("Timeline", Markup(R"(<ol class="card timeline">{}</ol>)", items));
}

}  // namespace cudawhy
