#include "base/text/vocabulary.hpp"

#include <atomic>

namespace hiwater {
namespace {

constexpr Vocabulary plain_words;
std::atomic<const Vocabulary*> current_words = &plain_words;

}  // namespace

const Vocabulary& vocabulary() { return *current_words; }

void use_vocabulary(const Vocabulary& words) { current_words = &words; }

}  // namespace hiwater
