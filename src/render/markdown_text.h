#pragma once

// Untrusted text in CommonMark and GitHub's dialect. None of it can become markup, a link, an issue
// reference or a mention.

#include <string>
#include <string_view>
#include <vector>

namespace cudawhy {

// Inline code, on one line.
std::string MarkdownCode(std::string_view text);

// A fenced block that ends in a newline.
std::string MarkdownBlock(std::string_view text);

// A sentence, on one line. Backticked phrases stay code, and any word that could mean something to
// Markdown becomes code too, since a backslash does not stop a mention.
std::string MarkdownProse(std::string_view text);

// A check or a fix, with its code as one block. It ends in a newline.
std::string MarkdownAdvice(std::string_view advice);

// A list of them.
std::string MarkdownFixes(const std::vector<std::string>& fixes);

}  // namespace cudawhy
