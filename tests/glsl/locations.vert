// run: check
#version 450
layout(location = 0) out mat2 pair;
layout(location = 1) out float clash; //~ error: location 1 is taken
layout(location = 2, component = 0) out vec2 low;
layout(location = 2, component = 2) out vec2 high;
layout(location = 3, component = 3) out vec2 spill; //~ error: leaves too little room
layout(location = 4) flat out dvec3 wide;
layout(location = 5, component = 2) flat out double rest;
layout(component = 1) out float loose; //~ error: `component` belongs on
out Partly { layout(location = 8) float placed; float unplaced; }; //~ error: all or none of its members
layout(binding = 0) out float bound; //~ error: `binding` belongs on
layout(locaton = 9) out float misspelt; //~ error: there is no layout qualifier `locaton`
flat in int id; //~ error: cannot be `flat`
out bool truth; //~ error: cannot be of `bool`
