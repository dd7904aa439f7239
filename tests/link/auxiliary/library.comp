#version 450
struct Range { float low, high; };
uniform int steps;
float width(Range range) { return range.high - range.low; }
