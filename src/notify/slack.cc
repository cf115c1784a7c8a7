#include <nlohmann/json.hpp>
#include <utility>

#include "notify/services.h"

namespace cudawhy {
namespace {

// Slack counts characters, of which there are never more than bytes.
constexpr size_t kSlackHeaderBytes = 150;
constexpr size_t kSlackSectionBytes = 3000;
constexpr size_t kSlackBlocks = 50;
constexpr size_t kSlackMessageBytes = 12'000;  // Our own bound, to keep a channel readable.

std::string EscapeForSlack(std::string_view text) {
  std::string out;
  for (const char c : text) {
    switch (c) {
      case '&':
        out += "&amp;";
        break;
      case '<':
        out += "&lt;";
        break;
      case '>':
        out += "&gt;";
        break;
      default:
        out += c;
    }
  }
  return DefuseMentions(out);
}

std::string SlackCode(std::string_view text) {
  return "```\n" + DefuseFences(EscapeForSlack(text)) + "\n```";
}

// Slack's markup has no escape for * and _, so prose goes as plain text.
nlohmann::json SlackText(std::string_view text, size_t max_bytes = kSlackSectionBytes) {
  return {{"type", "plain_text"},
          {"text", FitEscaped(text, max_bytes, EscapeForSlack)},
          {"emoji", false}};
}

nlohmann::json SlackSection(const Paragraph& paragraph) {
  if (paragraph.style != Paragraph::Style::kCode) {
    return {{"type", "section"}, {"text", SlackText(paragraph.text)}};
  }
  const std::string code = FitEscaped(paragraph.text, kSlackSectionBytes, SlackCode);
  // Without `verbatim`, Slack turns names into mentions.
  return {{"type", "section"}, {"text", {{"type", "mrkdwn"}, {"text", code}, {"verbatim", true}}}};
}

}  // namespace

WebhookRequest SlackRequest(std::string_view url, const Message& message) {
  nlohmann::json blocks = nlohmann::json::array();
  blocks.push_back({{"type", "header"}, {"text", SlackText(message.title, kSlackHeaderBytes)}});
  blocks.push_back(SlackSection({.text = message.headline}));
  std::string footer = message.footer;
  std::string summary = message.title + ". " + message.headline;
  bool named_cause = false;
  for (const Paragraph& paragraph : message.paragraphs) {
    // Leaves room for a divider, this section and the footer.
    if (blocks.size() + 3 > kSlackBlocks || blocks.dump().size() > kSlackMessageBytes) {
      footer.append(". ").append(kShortenedNotice);
      break;
    }
    if (paragraph.style == Paragraph::Style::kHeading) {
      blocks.push_back({{"type", "divider"}});
      if (!std::exchange(named_cause, true)) summary += "\n" + paragraph.text;
    }
    blocks.push_back(SlackSection(paragraph));
  }
  blocks.push_back({{"type", "context"}, {"elements", nlohmann::json::array({SlackText(footer)})}});
  // `text` is what a phone's notification shows.
  const nlohmann::json payload = {{"text", FitEscaped(summary, kSlackSectionBytes, EscapeForSlack)},
                                  {"blocks", blocks},
                                  {"mrkdwn", false},
                                  {"unfurl_links", false},
                                  {"unfurl_media", false}};
  return {std::string(url), payload.dump()};
}

// Workflow Builder takes no blocks, only strings at the top, which become the workflow's variables.
WebhookRequest SlackWorkflowRequest(std::string_view url, const Message& message) {
  const auto fit = [](std::string_view text) {
    return FitEscaped(text, kSlackSectionBytes, EscapeForSlack);
  };
  const nlohmann::json payload = {{"title", fit(message.title)},
                                  {"headline", fit(message.headline)},
                                  {"text", fit(PlainParagraphs(message, kSlackSectionBytes))}};
  return {std::string(url), payload.dump()};
}

}  // namespace cudawhy
