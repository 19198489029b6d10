#pragma once

#include <limits>

#include "helpers.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/config/registry.hpp"

namespace nt::test {

using nt::operator==;

/// A kind of config, as a user of the library would add one.
struct ShapeBase : ConfigBase {
  virtual double area() const = 0;
  static Registry& registry();

  template <class T>
  struct Adapter;
};

template <class T>
struct ShapeBase::Adapter final : Adapted<ShapeBase, T> {
  using Adapted<ShapeBase, T>::Adapted;
  double area() const override { return this->config.area(); }
};

using Shape = AnyConfig<ShapeBase>;

struct Square {
  double side = 1;
  double area() const { return side * side; }
  static void describe(Fields<Square>& f) {
    f.tag("square");
    f.doc("Four equal sides.");
    f.add("side", &Square::side, "The length of a side.").above(0);
  }
};

struct Strip {
  double length = unset;
  double width = 1;
  std::optional<std::string> key;
  double area() const { return length * width; }
  static void describe(Fields<Strip>& f) {
    f.tag("strip");
    f.add("length", &Strip::length, "The long side.").required();
    f.add("width", &Strip::width, "The short side.");
    f.add("key", &Strip::key, "A credential.").secret();
    f.rule([](const Strip& strip) -> std::string {
      return strip.width > strip.length ? "width exceeds length" : "";
    });
  }
};

inline Registry& ShapeBase::registry() {
  static Registry registry("shape", Shape::add_to<Square, Strip>);
  return registry;
}

/// A field of every type.
struct Sample {
  std::optional<std::string> id;
  int64_t epochs = 1;
  double lr = 0.1;
  bool debug = false;
  std::variant<int64_t, double> limit = int64_t{1};
  std::string mode = "min";
  std::array<double, 2> betas = {0.9, 0.99};
  std::vector<std::string> tags;
  std::filesystem::path root = ".";
  std::optional<Duration> max_time;
  Dict meta;
  std::optional<std::string> token;
  Shape shape = Square{.side = 2};
  std::vector<Shape> others;

  static void describe(Fields<Sample>& f) {
    f.doc("A sample run.");
    f.add("id", &Sample::id, "The run's id.");
    f.add("epochs", &Sample::epochs, "How many passes.").at_least(1);
    f.add("lr", &Sample::lr, "The learning rate.");
    f.add("debug", &Sample::debug, "Whether to debug.");
    f.add("limit", &Sample::limit, "A count or a fraction.");
    f.add("mode", &Sample::mode, "Which way is better.").one_of({"min", "max"});
    f.add("betas", &Sample::betas, "Two decay rates.").below(1);
    f.add("tags", &Sample::tags, "Labels.");
    f.add("root", &Sample::root, "A folder.");
    f.add("max_time", &Sample::max_time, "A time limit.");
    f.add("meta", &Sample::meta, "Anything.");
    f.add("token", &Sample::token, "A credential.").secret();
    f.add("shape", &Sample::shape, "The main shape.");
    f.add("others", &Sample::others, "More shapes.");
  }
};

/// Classes and numbers inside other types.
struct Collection {
  std::variant<Square, Strip> either;
  std::map<std::string, Shape> named;
  std::optional<std::map<std::string, double>> weights;

  static void describe(Fields<Collection>& f) {
    f.add("either", &Collection::either, "One of two shapes.");
    f.add("named", &Collection::named, "Shapes by name.");
    f.add("weights", &Collection::weights, "Their weights.").at_least(0);
  }
};

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace nt::test
