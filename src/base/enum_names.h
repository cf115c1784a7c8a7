#pragma once

// An enum that appears in pattern files or in JSON spells its values once, beside its definition:
//
//   enum class Trust : uint8_t { kUnknown, kTrusted, kLate };
//   constexpr auto NamesOf(Trust) { return Names("unknown", "trusted", "late"); }

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace cudawhy {

constexpr auto Names(const auto*... names) {
  return std::array{std::string_view(names)...};
}

template <typename Enum>
concept NamedEnum = requires(Enum value) {
  NamesOf(value);
};

constexpr std::string_view NameOf(NamedEnum auto value) {
  return NamesOf(value).at(static_cast<size_t>(value));
}

template <NamedEnum Enum>
constexpr std::optional<Enum> EnumNamed(std::string_view name) {
  const auto names = NamesOf(Enum());
  for (size_t i = 0; i < names.size(); ++i) {
    if (names.at(i) == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace cudawhy
