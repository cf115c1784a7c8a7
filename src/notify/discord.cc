#include <algorithm>
#include <nlohmann/json.hpp>

#include "notify/services.h"
#include "notify/target.h"

namespace cudawhy {
namespace {

// Discord counts characters, of which there are never more than bytes. With the footer, the embed
// stays below its total of 6,000.
constexpr size_t kDiscordContentBytes = 2000;
constexpr size_t kDiscordDescriptionBytes = 4096;
constexpr size_t kDiscordTitleBytes = 500;
constexpr size_t kDiscordParagraphBytes = 1200;
constexpr int kDiscordRed = 0xD1242F;

std::string EscapeForDiscord(std::string_view text) {
  constexpr std::string_view kMarkup = "\\*_~`|<>[]#";
  const std::string defused = DefuseMentions(text);
  std::string out;
  for (size_t at = 0; at < defused.size(); ++at) {
    const char c = defused[at];
    const bool starts_link = defused.compare(at, 3, "://") == 0;
    const bool starts_list = at == 0 && c == '-';
    if (starts_link || starts_list || kMarkup.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

std::string DiscordBold(std::string_view text) {
  return "**" + EscapeForDiscord(text) + "**";
}

std::string DiscordCode(std::string_view text) {
  return "```\n" + DefuseFences(DefuseMentions(text)) + "\n```";
}

std::string DiscordParagraph(const Paragraph& paragraph) {
  const bool is_code = paragraph.style == Paragraph::Style::kCode;
  const bool is_heading = paragraph.style == Paragraph::Style::kHeading;
  const auto prose = is_heading ? DiscordBold : EscapeForDiscord;
  return FitEscaped(paragraph.text, kDiscordParagraphBytes, is_code ? DiscordCode : prose) + "\n";
}

// Without wait=true, Discord reports no error for a message that it loses.
std::string WithWait(std::string_view url) {
  const UrlParts parts = SplitUrl(url);
  std::string out = std::string(parts.origin).append(parts.path).append("?");
  for (std::string_view rest = parts.query; !rest.empty();) {
    const std::string_view parameter = rest.substr(0, rest.find('&'));
    rest.remove_prefix(std::min(rest.size(), parameter.size() + 1));
    if (!parameter.starts_with("wait=")) out.append(parameter).append("&");
  }
  return out + "wait=true";
}

}  // namespace

WebhookRequest DiscordRequest(std::string_view url, const Message& message) {
  std::string content = FitEscaped(message.title, kDiscordTitleBytes, DiscordBold) + "\n";
  content += FitEscaped(message.headline, kDiscordContentBytes - content.size(), EscapeForDiscord);
  std::string description;
  std::string footer = message.footer;
  for (const Paragraph& paragraph : message.paragraphs) {
    const std::string text = DiscordParagraph(paragraph);
    if (description.size() + text.size() > kDiscordDescriptionBytes) {
      footer.append(". ").append(kShortenedNotice);
      break;
    }
    description += text;
  }
  nlohmann::json embed = {{"color", kDiscordRed}, {"footer", {{"text", footer}}}};
  if (!description.empty()) embed["description"] = description;
  const nlohmann::json payload = {{"content", content},
                                  {"embeds", nlohmann::json::array({embed})},
                                  {"allowed_mentions", {{"parse", nlohmann::json::array()}}}};
  // Discord may block a client that does not name itself in this form.
  return {WithWait(url), payload.dump(), "DiscordBot (cudawhy, " CUDAWHY_VERSION ")"};
}

}  // namespace cudawhy
