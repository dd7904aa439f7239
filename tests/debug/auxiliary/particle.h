struct Particle {
    float mass;
    vec3 position;
};
