// A sun, light from the sky, and haze. Colours are linear until they are written.
#pragma once

#define GLSL(...) #__VA_ARGS__

#define COMMON "#version 330\n" GLSL(                                                            \
    const vec3 SUN = normalize(vec3(0.5, 0.75, 0.4));                                            \
    const vec3 HAZE = vec3(0.62, 0.74, 0.88);                                                    \
    vec3 to_srgb(vec3 c) {                                                                       \
        return mix(c * 12.92, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c));      \
    })

static const char SURFACE_VERTEX[] = COMMON GLSL(
    layout(location = 0) in vec3 position;
    layout(location = 1) in vec3 normal;
    layout(location = 2) in vec4 color;
    layout(location = 3) in vec2 uv0;
    layout(location = 4) in vec2 uv1;
    uniform mat4 model, to_screen;
    uniform vec3 eye;
    uniform vec4 tint, uv_rows[4];
    out vec3 ray, smooth_normal;
    out vec4 factor, uvs;

    vec2 mapped(vec4 u, vec4 v) {
        vec3 uv = vec3(u.w == 0.0 ? uv0 : uv1, 1.0);
        return vec2(dot(u.xyz, uv), dot(v.xyz, uv));
    }

    void main() {
        vec4 world = model * vec4(position, 1.0);
        mat3 m = mat3(model);
        vec3 n = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal;
        smooth_normal = n == vec3(0.0) ? n : normalize(n);
        ray = world.xyz - eye;
        factor = color * tint;
        uvs = vec4(mapped(uv_rows[0], uv_rows[1]), mapped(uv_rows[2], uv_rows[3]));
        gl_Position = to_screen * world;
    });

static const char SURFACE_FRAGMENT[] = COMMON GLSL(
    in vec3 ray, smooth_normal;
    in vec4 factor, uvs;
    uniform sampler2D color_map, glow_map;
    uniform vec3 glow;
    uniform float cutoff, lit;
    out vec4 pixel;

    void main() {
        // A mesh with no normals is lit by those of its faces.
        vec3 face = normalize(cross(dFdx(ray), dFdy(ray)));
        vec3 n = smooth_normal == vec3(0.0) ? face : normalize(smooth_normal);
        if (!gl_FrontFacing && smooth_normal != vec3(0.0)) n = -n;

        vec4 base = factor * texture(color_map, uvs.xy);
        vec3 emitted = glow * texture(glow_map, uvs.zw).rgb;
        if (base.a < cutoff) discard;
        vec3 ambient = mix(vec3(0.16, 0.15, 0.14), vec3(0.3, 0.35, 0.44), n.y * 0.5 + 0.5);
        vec3 light = ambient + vec3(0.9, 0.83, 0.7) * max(dot(n, SUN), 0.0);
        vec3 color = lit > 0.0 ? base.rgb * light + emitted : base.rgb;
        float clear = exp(-pow(length(ray) / 2500.0, 2.0));
        pixel = vec4(to_srgb(mix(HAZE, color, clear)), base.a);
    });

static const char SKY_FRAGMENT[] = COMMON GLSL(
    in vec2 fragTexCoord;
    uniform mat4 to_ray;
    out vec4 pixel;

    void main() {
        vec3 ray = normalize((to_ray * vec4((fragTexCoord - 0.5) * vec2(2.0, -2.0), 0.0, 1.0)).xyz);
        vec3 far = ray.y > 0.0 ? vec3(0.12, 0.3, 0.72) : vec3(0.2, 0.24, 0.26);
        vec3 color = mix(far, HAZE, exp(-abs(ray.y) * (ray.y > 0.0 ? 5.0 : 25.0)));
        pixel = vec4(to_srgb(color + pow(max(dot(ray, SUN), 0.0), 2000.0)), 1.0);
    });
